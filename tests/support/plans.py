"""What a call's queries really read."""

import json


def plan_nodes(db, call):
    """Every plan node that ran during a call, inside functions too."""
    plans = []

    def keep(notice):
        plans.append(json.loads(notice.message_primary.partition("plan:")[2])["Plan"])

    db.add_notice_handler(keep)
    with db.transaction(force_rollback=True):
        db.execute("LOAD 'auto_explain'")
        for setting in ["nested_statements = on", "analyze = on", "timing = off", "format = json"]:
            db.execute(f"SET LOCAL auto_explain.log_{setting}")
        db.execute("SET LOCAL auto_explain.log_level = notice")
        db.execute("SET LOCAL auto_explain.log_min_duration = 0")
        call()
    db.remove_notice_handler(keep)
    while plans:
        node = plans.pop()
        plans += node.get("Plans", [])
        if node["Actual Loops"]:
            yield node


def rows_read(node):
    return (node["Actual Rows"] + node.get("Rows Removed by Filter", 0)) * node["Actual Loops"]
