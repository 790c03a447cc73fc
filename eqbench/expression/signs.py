"""Where the minus signs of an expression stand. Neither its value nor its size depends on that."""

from eqbench.expression.operators import ADD, DIV, MUL, NEG, SUB
from eqbench.expression.tree import Call, Node, Number, call


def negative_of(node: Node) -> Node:
    """With the sign on the leading number, where there is one."""
    if isinstance(node, Call) and node.code in (MUL, DIV):
        return call(node.code, negative_of(node.arguments[0]), node.arguments[1])
    return Number(-node.value) if isinstance(node, Number) else call(NEG, node)


def with_signs_merged(node: Node) -> Node:
    """Write `a - 3*x` where a negative constant would give `a + (-3*x)`."""
    if not isinstance(node, Call):
        return node
    *others, last = map(with_signs_merged, node.arguments)
    if node.code in (ADD, SUB, NEG) and _starts_with_minus(last):
        positive = negative_of(last)
        return positive if node.code == NEG else call(SUB if node.code == ADD else ADD, *others, positive)
    return call(node.code, *others, last)


def _starts_with_minus(node: Node) -> bool:
    if isinstance(node, Call) and node.code in (MUL, DIV):
        return _starts_with_minus(node.arguments[0])
    return isinstance(node, Number) and node.value < 0
