"""The lists of values that the specification draws from (clauses 4.2.2.13 and 4.2.3)."""

from itertools import product

NATIONS_BY_REGION = {
    "AFRICA": ("ALGERIA", "ETHIOPIA", "KENYA", "MOROCCO", "MOZAMBIQUE"),
    "AMERICA": ("ARGENTINA", "BRAZIL", "CANADA", "PERU", "UNITED STATES"),
    "ASIA": ("CHINA", "INDIA", "INDONESIA", "JAPAN", "VIETNAM"),
    "EUROPE": ("FRANCE", "GERMANY", "ROMANIA", "RUSSIA", "UNITED KINGDOM"),
    "MIDDLE EAST": ("EGYPT", "IRAN", "IRAQ", "JORDAN", "SAUDI ARABIA"),
}
REGIONS = tuple(NATIONS_BY_REGION)
NATIONS = tuple(nation for nations in NATIONS_BY_REGION.values() for nation in nations)
COUNTRY_CODES = tuple(str(10 + key) for key in range(len(NATIONS)))

SEGMENTS = ("AUTOMOBILE", "BUILDING", "FURNITURE", "HOUSEHOLD", "MACHINERY")
SHIP_MODES = ("AIR", "FOB", "MAIL", "RAIL", "REG AIR", "SHIP", "TRUCK")
ADJECTIVES = ("express", "pending", "special", "unusual")
NOUNS = ("accounts", "deposits", "packages", "requests")

BRANDS = tuple(f"Brand#{maker}{line}" for maker, line in product("12345", repeat=2))
SIZES = range(1, 51)

_GRADES = ("ECONOMY", "LARGE", "MEDIUM", "PROMO", "SMALL", "STANDARD")
_FINISHES = ("ANODIZED", "BRUSHED", "BURNISHED", "PLATED", "POLISHED")
METALS = ("BRASS", "COPPER", "NICKEL", "STEEL", "TIN")
TYPE_PREFIXES = tuple(map(" ".join, product(_GRADES, _FINISHES)))
TYPES = tuple(map(" ".join, product(TYPE_PREFIXES, METALS)))

_CONTAINER_SIZES = ("JUMBO", "LG", "MED", "SM", "WRAP")
_CONTAINER_KINDS = ("BAG", "BOX", "CAN", "CASE", "DRUM", "JAR", "PACK", "PKG")
CONTAINERS = tuple(map(" ".join, product(_CONTAINER_SIZES, _CONTAINER_KINDS)))

_COLOR_WORDS = """
    almond antique aquamarine azure beige bisque black blanched blue blush brown burlywood burnished chartreuse chiffon
    chocolate coral cornflower cornsilk cream cyan dark deep dim dodger drab firebrick floral forest frosted gainsboro
    ghost goldenrod green grey honeydew hot indian ivory khaki lace lavender lawn lemon light lime linen magenta maroon
    medium metallic midnight mint misty moccasin navajo navy olive orange orchid pale papaya peach peru pink plum
    powder puff purple red rose rosy royal saddle salmon sandy seashell sienna sky slate smoke snow spring steel tan
    thistle tomato turquoise violet wheat white yellow
"""
COLORS = tuple(_COLOR_WORDS.split())
