"""A simulated shop, which stands in for your visitors. The bandit never sees this file."""

import csv
import random

OFFERS = ["nothing", "coupon", "free shipping"]


def visitor(draws: random.Random) -> dict[str, str | int]:
    """What the shop knows before it chooses an offer."""
    return {"device": draws.choice(["phone", "desktop"]), "visits": draws.randint(1, 9)}


def chance_to_buy(visitor: dict[str, str | int], offer: str) -> float:
    """Coupons work on phones and free shipping on desktops, so no one offer suits everybody."""
    suits = "coupon" if visitor["device"] == "phone" else "free shipping"
    return 0.06 + 0.005 * int(visitor["visits"]) + (0.22 if offer == suits else 0)


def spend(draws: random.Random, visitor: dict[str, str | int], offer: str) -> float:
    """Most visitors buy nothing. Orders average 50, and one in 600 is above 500."""
    if draws.random() >= chance_to_buy(visitor, offer):
        return 0
    return round(27.27 * draws.paretovariate(2.2), 2)


def write_ab_test(path, rows: int) -> None:
    """The log of an old test, which split the visitors evenly among the offers."""
    draws = random.Random(1)
    with path.open("w", newline="") as file:
        log = csv.DictWriter(file, ["device", "visits", "offer", "spend"])
        log.writeheader()
        for _ in range(rows):
            someone, offer = visitor(draws), draws.choice(OFFERS)
            log.writerow({**someone, "offer": offer, "spend": spend(draws, someone, offer)})
