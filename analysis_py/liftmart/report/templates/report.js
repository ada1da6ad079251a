"use strict";
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// Paper has nothing to unfold, so all but the SQL is opened for it.
let unfolded = [];
addEventListener("beforeprint", () => {
  unfolded = all("details.block:not([open])");
  for (const fold of unfolded) fold.open = true;
});
addEventListener("afterprint", () => {
  for (const fold of unfolded) fold.open = false;
});

if (document.getElementById("overview")) startOverview();

function startOverview() {
  const form = document.querySelector("form"), list = document.querySelector(".entries");
  const title = document.title;
  const entries = [...list.children].map((item, urgency) => ({
    ...item.dataset,
    item,
    urgency,
    link: item.querySelector("a"),
    page: document.getElementById(item.querySelector("a").hash.slice(1)),
    words: `${item.textContent} ${item.dataset.about}`.toLowerCase(),
  }));
  const lift = (entry) => (entry.lift ? Number(entry.lift) : -Number.MAX_VALUE);
  const orders = {
    urgency: (a, b) => a.urgency - b.urgency,
    name: (a, b) => a.name.localeCompare(b.name, undefined, {numeric: true}),
    began: (a, b) => b.began.localeCompare(a.began),
    lift: (a, b) => lift(b) - lift(a),
  };
  let opened = null;

  function narrow() {
    const {search, decision, state, owner, sort} = Object.fromEntries(new FormData(form));
    for (const entry of entries.sort((a, b) => orders[sort](a, b) || a.urgency - b.urgency)) {
      entry.item.hidden = !(
        search.toLowerCase().split(/\s+/).every((word) => entry.words.includes(word))
        && (!decision || entry.decision.split("|").includes(decision))
        && (!state || entry.state === state)
        && (!owner || entry.owner === owner)
      );
    }
    list.append(...entries.map((entry) => entry.item));
    const shown = entries.filter((entry) => !entry.item.hidden).length;
    document.querySelector("[role=status]").textContent = `Showing ${shown} of ${entries.length}.`;
    showPages();
  }

  function showPages() {
    for (const entry of entries) {
      const isShown = location.hash === "#everything" ? !entry.item.hidden : entry === opened;
      const unbuilt = isShown && entry.page.querySelector("noscript");
      if (unbuilt) unbuilt.outerHTML = unbuilt.textContent;
      entry.page.classList.toggle("open", isShown);
    }
  }

  function follow() {
    const id = location.hash.slice(1), left = opened;
    opened = entries.find((entry) => entry.page.id === id);
    showPages();
    document.body.classList.toggle("reading", Boolean(opened));
    document.title = opened ? `${opened.name} · ${title}` : title;
    const target = id === "everything" ? document.querySelector(".open") : document.getElementById(id);
    document.getElementById("unknown").hidden = Boolean(!id || id === "everything" || target);
    if (opened) {
      opened.page.querySelector("h2").focus({preventScroll: true});
      requestAnimationFrame(() => scrollTo(0, 0));
    } else if (left && (!id || id === "overview")) {
      left.link.focus({preventScroll: true});
      left.item.scrollIntoView({block: "center"});
    } else {
      target?.scrollIntoView();
    }
  }

  form.addEventListener("input", narrow);
  form.addEventListener("submit", (event) => event.preventDefault());
  addEventListener("hashchange", follow);
  // A browser puts a form's values back after a reload, and tells no listener.
  addEventListener("pageshow", narrow);
  follow();
}
