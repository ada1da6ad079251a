models:
  - name: int_liftmart__impact_values
    description: Each impact study's series, from a source or a log. One row per study, series and time.
    columns:
      - {name: study, description: The study's name in the config.}
      - {name: series_number, description: "0 for the response, and then each control's place in the list."}
      - {name: time_number, description: "The whole number, or the local date as days since 1970."}
      - {name: amount, description: The series' value. NULL where it is unknown.}
      - {name: other_amount, description: "A different value that another row gives for the same time, if any."}
      - {name: n_rows, description: The rows or events behind it.}
      - {name: today, description: "The local date of as_of, as days since 1970."}
