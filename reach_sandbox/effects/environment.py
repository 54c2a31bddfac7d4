"""Which variables matter when a line or a request sets them."""

import re

ASSIGNMENT = re.compile(r"([A-Za-z_][A-Za-z0-9_]*+)(\+?)=")

VALUE_PREFIX = "BOOK_VALUE_"
"""Of the numbered variables that carry a runbook's values into a script. No program obeys one."""

HARMLESS = re.compile(
    rf"LANG|LANGUAGE|LC_[A-Z]+|TZ|TERM|COLUMNS|LINES|NO_COLOR|CLICOLOR(_FORCE)?|{VALUE_PREFIX}\d+"
)
"""They change how output looks, at most."""

STEERING = re.compile(
    r"PATH|LD_\w+|GCONV_PATH|GLIBC_TUNABLES|LOCPATH|NLSPATH|POSIXLY_CORRECT"
    r"|BASH.*|ENV|SHELLOPTS|PS4|CDPATH|GLOBIGNORE|EXECIGNORE"
)
"""They make any program or shell load other code, or read its arguments differently."""

ARITHMETIC = frozenset(["RANDOM", "SRANDOM", "SECONDS", "OPTIND", "HISTCMD", "LINENO"])
"""Bash evaluates what is assigned to these."""

NUMERIC = ARITHMETIC | {"?", "$", "!", "#", "UID", "EUID", "PPID", "BASHPID", "EPOCHSECONDS"}

SET_BY_BASH = re.compile(
    r"BASH.*|COMP_\w+|_|-|EPOCHREALTIME|GROUPS|HOSTNAME|(HOST|MACH|OS)TYPE|OLDPWD|OPTARG|OPTERR"
    r"|PIPESTATUS|REPLY|SHELL|SHELLOPTS|SHLVL|DIRSTACK|FUNCNAME|MAPFILE|PS[0-4]|IFS"
)
"""Their values in the job need not be the caller's."""

SUPPLIED = frozenset(["PATH", "TERM", "TMPDIR", "USER", "LOGNAME", "LANG", "PAGER", "GIT_PAGER"])
"""A job may have these even if the caller does not."""
