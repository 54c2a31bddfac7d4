"""A job's first row."""

import json
import time

from reach_sandbox.concealing import conceal
from reach_sandbox.ledger import rows
from reach_sandbox.ledger.database import Database
from reach_sandbox.ledger.keys import Intent, take_from_holder
from reach_sandbox.result import Fate

_INSERT = """
    INSERT INTO jobs (
        created, owner, subject, workspace, cwd, command, batch, key, identity, holds_key, policy,
        replaces, preview, asked, status
    ) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 'queued')"""


def insert(database: Database, intent: Intent, owner: str, takes_key: bool = True) -> int:
    caller, request, cwd = intent
    workspace, key = rows.blob(caller.key_space), rows.blob(request.key)
    takes_key = takes_key and key is not None and not request.preview
    replaces = take_from_holder(database, intent) if takes_key else None
    values = (
        time.time(),
        owner,
        caller.subject,
        workspace,
        rows.blob(cwd),
        json.dumps(conceal(request.command, caller.secrets(request))),
        rows.blob(request.batch),
        key,
        request.identity(cwd) if takes_key else None,
        takes_key,
        caller.policy.digest,
        replaces,
        Fate.UNAPPLIED if request.preview else None,
        rows.store_asked(request),
    )
    return database.execute(_INSERT, values).lastrowid or 0
