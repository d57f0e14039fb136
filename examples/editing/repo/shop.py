class InvalidInput(Exception):
    pass


def total(price, quantity):
    return price * quantity


def discounted(price, percent):
    return price - percent
