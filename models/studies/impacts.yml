models:
  - name: int_liftmart__impact_values
    description: Each impact study's series, from a source or a log. One row per study, series and time.
    columns:
      - {name: study, description: The study's name in the config.}
      - {name: series_number, description: "0 for the response, and then each control's place in the list."}
      - {name: time_number, description: "The whole number, or the local date as days since 1970."}
      - {name: amount, description: The series' value. NULL where it is unknown.}
      - {name: other_amount, description: "A different value that another row gives for the same time, if any."}
      - {name: amount_once, description: "The sum of its rows, with those that are identical in every column counted once."}
      - {name: n_rows, description: The rows or events behind it.}
      - {name: n_distinct_rows, description: "Those rows, less the identical ones. NULL for a log, as the next four are."}
      - {name: n_times, description: The distinct times among them.}
      - {name: hours, description: "The local hours that have a row, as bits: 1 for 00:00, 2 for 01:00, 4 for 02:00."}
      - {name: first_second, description: The second of the local day that its first row has.}
      - {name: last_second, description: The same for its last row.}
      - {name: previous_time, description: The series' nearest earlier time_number.}
      - {name: next_time, description: Its nearest later one.}
      - {name: today, description: "The local date of as_of, as days since 1970."}
