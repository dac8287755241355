"""The pages that the laboratory writes."""

from fixvox.lab.report import Section, Table, write_page


def test_text_stays_text_in_a_page(tmp_path):
    text = "<script>&"
    write_page(tmp_path / "p.html", text, [Section(text, [text, Table([text], [[text]])])])
    page = (tmp_path / "p.html").read_text()
    assert "<script>" not in page and page.count("&lt;script&gt;&amp;") == 6
