"""What comes before an experiment: sizing it, rehearsing it, drawing its ledger, locking it."""
