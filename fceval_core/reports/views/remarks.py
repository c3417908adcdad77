"""Remarks as notices."""

from collections.abc import Sequence

from markupsafe import Markup

from fceval_core.analysis.remarks import Remark
from fceval_core.reports import templating
from fceval_core.reports.views.markup import ReviewAddress, no_address


def notices(remarks: Sequence[Remark], address: ReviewAddress) -> Markup:
    """`address` is asked for the cases of one run, which it finds under `of`."""
    linked = [
        (remark, address({"of": remark.run.id, "show": remark.show}) if remark.run and remark.show else "")
        for remark in remarks
    ]
    return templating.render("remarks.html", remarks=linked, is_exported=address is no_address)
