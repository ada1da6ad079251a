"""liftmart's own rules. Those on one source make up the suite that has its name, such as `logs.views`."""

from liftmart.config.expectations import ARGUMENTS
from liftmart.guard.suites import bad_rows, identities, logs, profiles

# The rest are judged on an experiment's own rows, and so stand for as long as those do.
OF_SOURCES = {
    *(
        rule.check_name
        for module in (bad_rows, identities, logs, profiles)
        for rule in module.RULES
    ),
    *ARGUMENTS,
}
