from concurrent.futures import ThreadPoolExecutor

import highspy
import numpy as np
import pytest

from designs import _highs


def basis_pursuit_program(n, p):
    rng = np.random.default_rng(0)
    matrix, y = rng.standard_normal((n, p)), rng.standard_normal(n)
    program = _highs.LinearProgram()
    program.add_columns(np.zeros((0, 2 * p)), 1.0)
    program.add_rows(np.hstack([matrix, -matrix]), y, y)
    return program


def test_ctrl_c_stops_the_solver_and_reaches_the_caller(monkeypatch, capfd):
    program = basis_pursuit_program(400, 1200)
    solver = program._highs

    def press_ctrl_c_while_waiting(seconds):
        monkeypatch.undo()
        raise KeyboardInterrupt

    monkeypatch.setattr(solver, "wait", press_ctrl_c_while_waiting)
    with pytest.raises(KeyboardInterrupt):
        program.solve()
    assert solver.getModelStatus() == highspy.HighsModelStatus.kInterrupt
    assert capfd.readouterr().out == ""


def test_a_solve_that_can_be_interrupted_has_the_same_answer(monkeypatch):
    direct = basis_pursuit_program(20, 60).solve()
    monkeypatch.setattr(_highs, "_SOLVED_AT_ONCE", 0)
    assert np.array_equal(basis_pursuit_program(20, 60).solve().x, direct.x)


def test_other_code_may_use_highs_with_its_own_threads_before_and_after():
    def solve_with_three_threads():
        other = basis_pursuit_program(5, 10)._highs
        other.setOptionValue("threads", 3)
        return other.run()

    def take_turns():
        first = solve_with_three_threads()
        ours = basis_pursuit_program(20, 60).solve()
        last = solve_with_three_threads()
        highspy.Highs.resetGlobalScheduler(False)
        return first, ours is not None, last

    with ThreadPoolExecutor(1) as thread:
        ok = highspy.HighsStatus.kOk
        assert thread.submit(take_turns).result() == (ok, True, ok)
