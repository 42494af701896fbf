import nbformat

from scratch import REPOSITORY

DERIVE = "def derive(rows):\n    return rows.assign(burden=rows['debt'] / rows['income'])"


def monitor(by_hand, rows):
    """Each cell runs twice, in a session where no cell has defined anything."""
    by_hand.write("new.csv", rows.to_csv(index=False))
    by_hand.start()
    for cell in nbformat.read(REPOSITORY / "notebooks/monitor/90_monitor.ipynb", 4).cells:
        if cell.cell_type == "code":
            by_hand.cell(f"{cell.source}\n{cell.source}")
        if cell.id == "parameters":
            by_hand.cell("params, data = 'params/s.yaml', 'new.csv'")
    return by_hand.facts


def test_a_model_with_code_from_cells_is_monitored(by_hand, loans):
    by_hand.run(1, 2, 3, 4, 5, replace={"derive": DERIVE})
    new = loans(200, seed=1)
    facts = monitor(by_hand, new)
    assert (facts["action"], facts["rows"], facts["novelties"]) == ("keep", 200, {})
    assert not repr(by_hand.names["batch"].actuals())

    facts = monitor(by_hand, new.assign(debt=new.debt + 40, city="Rome"))
    assert facts["action"] == "retrain" and set(facts["drift"]["moved"]) == {"debt", "city"}
    assert facts["novelties"] == {"unseen categories": {"city": 200}}
