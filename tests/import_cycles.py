"""A contract for import-linter, whose own takes a folder as one module: our folders need each other."""

import graphlib

from importlinter import Contract, ContractCheck, output


class Acyclic(Contract):
    def check(self, graph, verbose):
        imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
        try:
            graphlib.TopologicalSorter(imports).prepare()
        except graphlib.CycleError as error:
            return ContractCheck(kept=False, metadata={"cycle": error.args[1]})
        return ContractCheck(kept=True)

    def render_broken_contract(self, check):
        output.print_error(" is imported by ".join(check.metadata["cycle"]))
