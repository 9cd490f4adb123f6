def row(*cells):
    """Numbers get three digits."""
    texts = (c if isinstance(c, str) else f"{float(f'{c:.3g}'):,.10g}" for c in cells)
    print("|", " | ".join(texts), "|", flush=True)


def heading(*names):
    print()
    row(*names)
    row("---", *["---:"] * (len(names) - 1))
