import pytest

from sizetrack.remote.listing.documents import HtmlPage


@pytest.mark.parametrize(
    "row",
    [
        b'<a href="{}">x</a><br/>',
        b"<div><font><A HREF={}>",
        b"<li><a class='>' href='{}'>caf\xe9 \x00</a>",
        b'<a href="http://[bad">x</a><a>y</a><!-- <a href="no.whl"> --><a href=" {} ">',
        b'<a href="caf\xe9.txt">x</a><a href="{}?a=1&amp;b=2">',
    ],
)
def test_no_link_is_lost_in_untidy_html(row):
    names = [f"demo-{number}.whl" for number in range(5000)]
    body = b"".join(row.replace(b"{}", name.encode()) for name in names)
    found = (entry.filename for entry in HtmlPage(body, "https://a.invalid/").entries(None))
    assert [name for name in found if name.endswith(".whl")] == names


def test_a_base_address_counts_and_a_time_stamp_does_not():
    head = b'<html><head><base href="/files/"></head><a href="a.whl">x</a>'
    first, second = (
        HtmlPage(head + b"<!--TIMESTAMP %d-->" % stamp, "https://a.invalid/x/") for stamp in (1, 2)
    )
    assert [entry.url for entry in first.entries(None)] == ["https://a.invalid/files/a.whl"]
    assert first.digest == second.digest
    assert list(HtmlPage(b"", "https://a.invalid/").entries(None)) == []
