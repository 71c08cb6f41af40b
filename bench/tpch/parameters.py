"""Each query's substitution parameters (clause 2.4 of the specification). A tuple is rendered as an SQL list."""

from datetime import date
from random import Random

from bench.tpch import domains

Parameters = dict[int, dict[str, object]]


def validation(scale: float) -> Parameters:
    return {
        1: {"delta": 90},
        2: {"size": 15, "type": "BRASS", "region": "EUROPE"},
        3: {"segment": "BUILDING", "date": date(1995, 3, 15)},
        4: {"date": date(1993, 7, 1)},
        5: {"region": "ASIA", "date": date(1994, 1, 1)},
        6: {"date": date(1994, 1, 1), "quantity": 24, **_discounts_around(6)},
        7: {"nations": ["FRANCE", "GERMANY"]},
        8: {"nation": "BRAZIL", "region": "AMERICA", "type": "ECONOMY ANODIZED STEEL"},
        9: {"color": "green"},
        10: {"date": date(1993, 10, 1)},
        11: {"nation": "GERMANY", "fraction": _fraction(scale)},
        12: {"modes": ["MAIL", "SHIP"], "date": date(1994, 1, 1)},
        13: {"adjective": "special", "noun": "requests"},
        14: {"date": date(1995, 9, 1)},
        15: {"date": date(1996, 1, 1)},
        16: {"brand": "Brand#45", "type": "MEDIUM POLISHED", "sizes": (49, 14, 23, 45, 19, 3, 36, 9)},
        17: {"brand": "Brand#23", "container": "MED BOX"},
        18: {"quantity": 300},
        19: {"quantities": [1, 10, 20], "brands": ["Brand#12", "Brand#23", "Brand#34"]},
        20: {"color": "forest", "date": date(1994, 1, 1), "nation": "CANADA"},
        21: {"nation": "SAUDI ARABIA"},
        22: {"codes": ("13", "31", "23", "29", "30", "18", "17")},
    }


def drawn(scale: float, seed: int) -> Parameters:
    random = Random(seed)
    pick, between = random.choice, random.randint

    def new_year() -> date:
        return date(between(1993, 1997), 1, 1)

    def month(first: tuple[int, int], last: tuple[int, int]) -> date:
        year, index = divmod(between(first[0] * 12 + first[1], last[0] * 12 + last[1]) - 1, 12)
        return date(year, index + 1, 1)

    market = pick(domains.REGIONS)
    return {
        1: {"delta": between(60, 120)},
        2: {"size": pick(domains.SIZES), "type": pick(domains.METALS), "region": pick(domains.REGIONS)},
        3: {"segment": pick(domains.SEGMENTS), "date": date(1995, 3, between(1, 31))},
        4: {"date": month((1993, 1), (1997, 10))},
        5: {"region": pick(domains.REGIONS), "date": new_year()},
        6: {"date": new_year(), "quantity": between(24, 25), **_discounts_around(between(2, 9))},
        7: {"nations": random.sample(domains.NATIONS, 2)},
        8: {"nation": pick(domains.NATIONS_BY_REGION[market]), "region": market, "type": pick(domains.TYPES)},
        9: {"color": pick(domains.COLORS)},
        10: {"date": month((1993, 2), (1995, 1))},
        11: {"nation": pick(domains.NATIONS), "fraction": _fraction(scale)},
        12: {"modes": random.sample(domains.SHIP_MODES, 2), "date": new_year()},
        13: {"adjective": pick(domains.ADJECTIVES), "noun": pick(domains.NOUNS)},
        14: {"date": month((1993, 1), (1997, 12))},
        15: {"date": month((1993, 1), (1997, 10))},
        16: {
            "brand": pick(domains.BRANDS),
            "type": pick(domains.TYPE_PREFIXES),
            "sizes": tuple(random.sample(domains.SIZES, 8)),
        },
        17: {"brand": pick(domains.BRANDS), "container": pick(domains.CONTAINERS)},
        18: {"quantity": between(312, 315)},
        19: {
            "quantities": [between(1, 10), between(10, 20), between(20, 30)],
            "brands": random.choices(domains.BRANDS, k=3),
        },
        20: {"color": pick(domains.COLORS), "date": new_year(), "nation": pick(domains.NATIONS)},
        21: {"nation": pick(domains.NATIONS)},
        22: {"codes": tuple(random.sample(domains.COUNTRY_CODES, 7))},
    }


def _discounts_around(percent: int) -> dict[str, str]:
    # Worked out here because ClickHouse would subtract in floating point and lose the rows on the boundary.
    return {"least_discount": f"0.{percent - 1:02}", "most_discount": f"0.{percent + 1:02}"}


def _fraction(scale: float) -> str:
    # Without an exponent, which would make the literal a float.
    return f"{0.0001 / scale:.10f}".rstrip("0").removesuffix(".")
