sources:
  - name: liftmart_inputs
    description: Your data, wherever the var says that it is. One that is given as a `ref` appears as that model.
    tables:
      - {name: ledger, description: "Who was assigned which variant, and when."}
      - {name: profiles, description: More attributes of the profiles.}
      - {name: identities, description: Which ids are one person.}
      - {name: logs, description: The event logs.}
      - {name: study_data, description: What studies other than experiments read.}
