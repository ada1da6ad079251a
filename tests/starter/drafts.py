import liftmart
from liftmart.config import read_config


def drafted(project, options=None, **files):
    """Each file is CSV text, or a query."""
    for name, text in files.items():
        write = project.derive if text.lstrip().startswith("select ") else project.write
        write(f"{name}.csv", text)
    guesses = liftmart.init([f"{name}.csv" for name in files], **options or {})
    return read_config(project.config), " ".join(guesses)
