"""One simulated log, of any shape and in every format. Its actions are split evenly."""

from __future__ import annotations

import dataclasses
from pathlib import Path

import duckdb

TABLES = ("parquet", "csv", "tsv", "csv.gz", "jsonl")
LINES = ("cb", "cb.gz", "ids.adf", "features.adf", "dsjson", "ours")


def uniform(salt: str) -> str:
    return f"((hash(xor(hash(i), hash('{salt}'))) % 1000000 + 0.5::DOUBLE) / 1000000)"


def revenue(salt: str) -> str:
    """One visitor in ten buys, and the amounts have a Pareto tail."""
    amount = f"round(pow({uniform('amount' + salt)}, -1 / 1.8), 2)"
    return f"if({uniform('buys' + salt)} < 0.1, {amount}, 0)"


@dataclasses.dataclass(frozen=True)
class Shape:
    rows: int
    actions: int = 10
    numbers: int = 7
    labels: int = 3
    levels: int = 8
    units: int = 0
    every_reward: bool = False
    """A column of rewards for each action, as `tailwise replay` takes."""
    seed: int = 0

    @property
    def number_names(self) -> list[str]:
        return [f"x{j}" for j in range(self.numbers)]

    @property
    def label_names(self) -> list[str]:
        return [f"c{j}" for j in range(self.labels)]

    def query(self) -> str:
        def whole(salt: str, count: int) -> str:
            return f"floor({count} * {uniform(salt)})::INT"

        outcome = [
            f"1 + {whole('action', self.actions)} AS action",
            f"1 / {self.actions} AS probability",
            f"{revenue('')} AS reward",
        ]
        if self.every_reward:
            outcome = [f"{revenue(str(k))} AS reward_{k}" for k in range(self.actions)]
        columns = [
            *outcome,
            *(f"round({uniform(name)}, 4) AS {name}" for name in self.number_names),
            *(f"'v' || {whole(name, self.levels)} AS {name}" for name in self.label_names),
            *([f"'u' || {whole('unit', self.units)} AS unit"] if self.units else []),
        ]
        first = self.seed * 10**10
        return f"SELECT {', '.join(columns)} FROM range({first}, {first + self.rows}) AS t(i)"

    def _event(self, form: str) -> str:
        """SQL for the arguments of concat that spell one row."""
        ids = range(1, self.actions + 1)
        words = ", ".join(
            [f"' {x}:', {x}" for x in self.number_names]
            + [f"' {c}=', {c}" for c in self.label_names]
            or ["''"]
        )
        label = "':', -reward, ':', probability"
        if form.startswith("cb"):
            return f"action, {label}, ' |u', {words}"
        price = "round(hash(x0 + {}, x1) % 1000 / 1000, 3)".format
        if form.endswith("adf"):
            described = form == "features.adf"
            offers = (
                f"if(action = {k}, concat(0, {label}), ''), ' |a id={k}', "
                + (f"' price:', {price(k)}, '\n'" if described else "'\n'")
                for k in ids
            )
            return f"'shared |u', {words}, '\n', {', '.join(offers)}"
        names = self.number_names + self.label_names
        context = f"to_json(struct_pack({', '.join(names)}))"
        chances = f"to_json(repeat([probability], {self.actions}))"
        if form == "ours":
            return f"""'{{"id":"', md5(concat({", ".join(names)})),
                '","time":1700000000.5,"context":', {context},
                ',"actions":{str(list(ids)).replace(" ", "")},"index":', action - 1,
                ',"probability":', probability, ',"probabilities":', {chances},
                ',"reward":', reward, '}}'"""
        multi = ", ',', ".join(
            f"""'{{"a":{{"id":"{k}","price":', {price(k)}, '}}}}'""" for k in ids
        )
        return f"""'{{"_label_cost":', -reward, ',"_label_probability":', probability,
            ',"_label_Action":', action, ',"_labelIndex":', action - 1, ',"Version":"1","a":',
            to_json(list_prepend(action, list_filter(range(1, {self.actions + 1}),
                lambda k: k <> action))),
            ',"c":{{"u":', {context}, ',"_multi":[', {multi}, ']}},"p":', {chances}, '}}'"""

    def write(self, folder: Path, form: str, stem: str = "log") -> Path:
        """`form` is one of TABLES or LINES, and ends the file's name."""
        path, query = folder / f"{stem}.{form}", self.query()
        options = {"parquet": "FORMAT parquet", "jsonl": "FORMAT json", "tsv": "DELIMITER '\t'"}
        how = options.get(form, "FORMAT csv")
        if form in LINES:
            query = f"SELECT concat({self._event(form)}) FROM ({query})"
            how += ", HEADER false, QUOTE '', ESCAPE ''"
        with duckdb.connect() as database:
            database.execute(f"SET enable_progress_bar = false; COPY ({query}) TO '{path}' ({how})")
        return path
