"""What the tests of `check` share."""

WHY = "Floats lost a cent whenever the till rounded VAT."
CODE = "def calc_vat(cents):\n    return cents * 20 // 100\n"


def found(folder, *arguments):
    return folder.json("check", *arguments, status=None)["findings"]


def rules(folder, *arguments):
    return [finding["rule"] for finding in found(folder, *arguments)]
