import ast
import inspect
import re

import pytest

import takewright
from takewright import api

PUBLIC = {name: value for name in api.__all__ if callable(value := getattr(takewright, name))}


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_has_a_docstring_and_takes_only_public_types(name):
    node = ast.parse(inspect.getsource(inspect.unwrap(PUBLIC[name]))).body[0]
    assert ast.get_docstring(node)
    module = inspect.getmodule(PUBLIC[name])
    if isinstance(node, ast.FunctionDef):
        annotations = [node.returns, *(one.annotation for one in (*node.args.args, *node.args.kwonlyargs))]
    else:
        annotations = [one.annotation for one in node.body if isinstance(one, ast.AnnAssign)]
    used = [getattr(module, word, None) for one in annotations for word in re.findall(r"\w+", ast.unparse(one))]
    ours = {kind for kind in used if inspect.isclass(kind) and kind.__module__.startswith("takewright")}
    assert {kind.__name__ for kind in ours - set(PUBLIC.values())} == set()
