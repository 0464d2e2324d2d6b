"""JUnit XML: one `testcase` for each case.

JUnit has no word for "undecided", and its readers show a skip as green. So a run that did not pass, and
has no failing case to show for it, gets one more `testcase` that holds an `error`.
"""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from perfgate.common.problems import printable
from perfgate.judge.reasons import explain
from perfgate.judge.results import CaseResult
from perfgate.report.model import Report
from perfgate.report.outline import Finding, Outline, change_text
from perfgate.report.rows import rows_of

_TAGS = {"failed": "failure", "error": "error", "skipped": "skipped", "inconclusive": "skipped"}
_NOT_XML = {0xFFFE: "\\ufffe", 0xFFFF: "\\uffff"}


def render_junit(report: Report) -> str:
    outline = Outline(report)
    root = Element("testsuites")
    shard = f" (shard {outline.shard.index}/{outline.shard.count} only)" if outline.shard else ""
    suite = _add(root, "testsuite", name=f"perfgate{shard}")
    findings = {finding.case.id: finding for finding in outline.findings}
    for case in report.cases:
        _add_case(suite, outline, case, findings.get(case.id))
    verdict = f"{outline.verdict()}: {outline.tally()}"
    notes = "\n".join([*map(str, outline.notices()), *map(change_text, report.changes)])
    if report.status != "passed" and not (report.summary.get("failed") or report.summary.get("error")):
        gate = _add(suite, "testcase", classname="perfgate", name="the gate as a whole")
        _add(gate, "error", notes, type=report.status, message=verdict)
    _add(suite, "system-out", f"{verdict}\n{notes}")
    for element in (root, suite):
        element.set("tests", str(len(suite.findall("testcase"))))
        for attribute, tag in (("failures", "failure"), ("errors", "error")):
            element.set(attribute, str(len(suite.findall(f"testcase/{tag}"))))
        element.set("time", f"{report.context.seconds or 0:.3f}")
    suite.set("skipped", str(len(suite.findall("testcase/skipped"))))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _add_case(suite: Element, outline: Outline, case: CaseResult, finding: Finding | None) -> None:
    source = outline.sources.get(case.id)
    place = {"file": source.path, "line": str(source.line)} if source and source.path else {}
    element = _add(suite, "testcase", classname=case.id.partition("/")[0], name=case.id, **place)
    if case.status != "passed":
        message = explain(case.code or "", case.facts).partition("\n")[0]
        body = outline.account(finding) if finding else ""
        _add(element, _TAGS[case.status], body, type=case.code or case.status, message=message)
    output = [row.sentence() for row in rows_of([case])]
    if case.not_compared:
        output.append(f"Not compared: {explain(case.not_compared.code, case.not_compared.facts)}")
    if output:
        _add(element, "system-out", "\n".join(output))


def _add(parent: Element, tag: str, text: str = "", /, **attributes: str) -> Element:
    element = SubElement(parent, tag, {name: _legal(value) for name, value in attributes.items()})
    element.text = _legal(text)
    return element


def _legal(text: str) -> str:
    return printable(text).translate(_NOT_XML)
