"""Problems, and the solved ones that open a prompt when the data brings none."""

from dataclasses import dataclass
from typing import Literal

# `competition` problems have an expression as their answer, as in MATH, and `word` problems a number, as in GSM8K.
Style = Literal["competition", "word"]


@dataclass(frozen=True)
class Problem:
    text: str
    solution: str = ""
    answer: str | None = None
    id: str = ""
    subject: str = ""
    level: str = ""
    program: str = ""


def _word(text: str, working: str, answer: int, *lines: str) -> Problem:
    program = "\n    ".join(["def solution():", *lines])
    return Problem(text, f"{working} The answer is {answer}.", str(answer), program=program)


def _competition(text: str, solution: str, answer: str, imports: str, *lines: str) -> Problem:
    program = "\n".join(["```", *lines, "```", "The imports that it needs are", "```", imports, "```"])
    return Problem(text, solution, answer, program=program)


EXEMPLARS: dict[Style, tuple[Problem, ...]] = {
    "word": (
        _word(
            "A ferry carries 14 cars on each trip and makes 6 trips. How many cars does it carry?",
            "It carries 14 * 6 = 84 cars.",
            84,
            "cars, trips = 14, 6",
            "return cars * trips",
        ),
        _word(
            "A shelf holds 52 books. 17 are lent out and 9 come back. How many are on it now?",
            "After the loans there are 52 - 17 = 35. Then there are 35 + 9 = 44.",
            44,
            "books, lent, returned = 52, 17, 9",
            "return books - lent + returned",
        ),
        _word(
            "96 seedlings go into trays of 8. A tray costs $3. What do the trays cost?",
            "There are 96 / 8 = 12 trays. They cost 12 * 3 = 36 dollars.",
            36,
            "trays = 96 // 8",
            "return trays * 3",
        ),
        _word(
            "A coat costs $120 and is reduced by 25%. What does it cost now?",
            "The reduction is 120 * 0.25 = 30 dollars. It costs 120 - 30 = 90.",
            90,
            "price = 120",
            "return price - price * 25 / 100",
        ),
        _word(
            "A red rope is twice as long as a blue one. Together they are 27 m. How long is the red one?",
            "Together they are 3 blue ropes, so the blue one is 27 / 3 = 9 m. The red one is 2 * 9 = 18 m.",
            18,
            "blue = 27 / 3",
            "return 2 * blue",
        ),
        _word(
            "A tank with 200 litres loses 15 litres an hour. How much is left after 7 hours?",
            "It loses 15 * 7 = 105 litres. That leaves 200 - 105 = 95.",
            95,
            "lost = 15 * 7",
            "return 200 - lost",
        ),
        _word(
            "A baker makes 5 trays of 12 rolls and sells a third of them. How many are left?",
            "There are 5 * 12 = 60 rolls. 60 / 3 = 20 are sold, so 60 - 20 = 40 are left.",
            40,
            "rolls = 5 * 12",
            "return rolls - rolls / 3",
        ),
        _word(
            "Tickets cost $8 for adults and $5 for children. What do 2 adults and 3 children pay?",
            "The adults pay 2 * 8 = 16 and the children 3 * 5 = 15. That is 16 + 15 = 31.",
            31,
            "adults, children = 2 * 8, 3 * 5",
            "return adults + children",
        ),
    ),
    "competition": (
        _competition(
            "Find the larger root of $x^2 - 4x + 1 = 0$.",
            r"Completing the square gives $(x-2)^2 = 3$, so the larger root is $\boxed{2+\sqrt{3}}$.",
            r"2+\sqrt{3}",
            "from sympy import solve, symbols",
            "# Solve the equation.",
            "x = symbols('x')",
            "roots = solve(x**2 - 4*x + 1, x)",
            "# Take the larger root.",
            "answer = max(roots)",
        ),
        _competition(
            "Two fair dice are rolled. What is the probability that their sum is 5?",
            r"Of the 36 outcomes, 4 have the sum 5. The probability is $\frac{4}{36} = \boxed{\frac{1}{9}}$.",
            r"\frac{1}{9}",
            "from sympy import Rational",
            "# Count the outcomes with the sum 5.",
            "hits = sum(a + b == 5 for a in range(1, 7) for b in range(1, 7))",
            "answer = Rational(hits, 36)",
        ),
        _competition(
            "What is the remainder when $3^{50}$ is divided by 7?",
            r"Since $3^6 \equiv 1 \pmod 7$ and $50 = 6 \cdot 8 + 2$, it is that of $3^2$, which is $\boxed{2}$.",
            "2",
            "# none",
            "# Take the power modulo 7.",
            "answer = pow(3, 50, 7)",
        ),
        _competition(
            r"A circle has circumference $10\pi$. What is its area?",
            r"From $2\pi r = 10\pi$ we get $r = 5$, so the area is $\boxed{25\pi}$.",
            r"25\pi",
            "from sympy import pi",
            "# Find the radius.",
            "radius = 10*pi / (2*pi)",
            "# Then the area.",
            "answer = pi * radius**2",
        ),
        _competition(
            "Expand $(2x + 3)(x - 1)$.",
            r"We have $2x^2 - 2x + 3x - 3 = \boxed{2x^2+x-3}$.",
            "2x^2+x-3",
            "from sympy import expand, symbols",
            "# Multiply out.",
            "x = symbols('x')",
            "answer = expand((2*x + 3) * (x - 1))",
        ),
    ),
}
