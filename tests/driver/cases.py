"""Cases for the fake adapter's suites."""

LAP, STEPS = "us/iteration", "count/iteration"


def measured(name="a", value=1, **performance):
    return {"id": name, "input": {}, "performance": {}}, {"value": value, "performance": performance}


def bounded(name="a", profile="moon-7", value=1, **metrics):
    return measured(name, value, profiles={profile: {"metrics": metrics}})


def counted(name="a", maximum=100, **options):
    return bounded(name, steps={"maximum": maximum, "unit": STEPS}, **options)


def related(name, to, metric="lap", **ratio):
    return measured(name, profiles={"moon-7": {"relative": [{"metric": metric, "to": to, **ratio}]}})


def metric(report, name="lap", case=0):
    return report.cases[case].performance.metrics[name]


def codes(report):
    return [(case.status, case.code) for case in report.cases]
