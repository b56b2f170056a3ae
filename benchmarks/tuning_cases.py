"""Tuned penalties against five-fold cross-validation by scikit-learn and skglm."""

import warnings
from functools import partial

import numpy as np

import hdrobust as hd
from benchmarks.cases import Case, Race

FOLDS = 5
SHAPES = [(200, 400), (500, 250), (500, 1000), (2000, 200), (100_000, 20)]


def draw(n, p, sparse, heavy):
    """Columns of unit variance, with neighbours correlated by 0.5."""
    rng = np.random.default_rng([n, p])
    X = rng.standard_normal((n, p))
    for j in range(1, p):
        X[:, j] = 0.5 * X[:, j - 1] + np.sqrt(0.75) * X[:, j]
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    beta = rng.standard_normal(p) * (rng.permutation(p) < (max(p // 20, 2) if sparse else p))
    beta *= 2 / np.linalg.norm(beta)
    return X, X @ beta + (rng.standard_t(3, n) if heavy else rng.standard_normal(n)), beta


def sklearn_cv(X, y, penalty, alphas):
    from sklearn.linear_model import ElasticNetCV, Ridge
    from sklearn.model_selection import KFold

    n, p = X.shape
    if isinstance(penalty, hd.Ridge):
        # One decomposition a fold serves every alpha, which is far quicker than RidgeCV(cv=5).
        errors = 0.0
        for train, test in KFold(FOLDS).split(X):
            model = Ridge(alpha=len(train) * alphas, solver="svd")
            model.fit(X[train], np.tile(y[train, None], len(alphas)))
            errors += np.sum((y[test, None] - model.predict(X[test])) ** 2, axis=0)
        return Ridge(alpha=n * alphas[np.argmin(errors)]).fit(X, y).coef_
    l1, l2 = penalty.l1_ratio / np.sqrt(p), 1 - penalty.l1_ratio
    model = ElasticNetCV(l1_ratio=l1 / (l1 + l2), alphas=alphas * (l1 + l2), cv=FOLDS)
    return model.fit(X, y).coef_


def skglm_cv(X, y, loss, penalty, alphas):
    from skglm import GeneralizedLinearEstimator, datafits, penalties, solvers
    from sklearn.model_selection import KFold

    l1, l2 = penalty.l1_ratio / np.sqrt(X.shape[1]), 1 - penalty.l1_ratio

    def along(X, y, alphas):
        solver = solvers.AndersonCD(fit_intercept=True, warm_start=True)
        model = GeneralizedLinearEstimator(datafits.Huber(loss.k), solver=solver)
        for alpha in alphas:
            model.penalty = penalties.L1_plus_L2(alpha * (l1 + l2), l1 / (l1 + l2))
            yield model.fit(X, y)

    errors = np.zeros(len(alphas))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for train, test in KFold(FOLDS).split(X):
            models = along(np.asfortranarray(X[train]), y[train], alphas)
            errors += [loss.rho(y[test] - X[test] @ m.coef_ - m.intercept_).sum() for m in models]
        return next(along(np.asfortranarray(X), y, [alphas[errors.argmin()]])).coef_


def case(n, p, loss, penalty):
    is_l2 = isinstance(loss, hd.L2)
    X, y, beta = draw(n, p, sparse=not isinstance(penalty, hd.Ridge), heavy=not is_l2)
    path = hd.fit(X, y, loss, penalty=penalty).path
    covariance = 0.5 ** np.abs(np.subtract.outer(np.arange(p), np.arange(p)))

    def risk(slopes):
        return (slopes - beta) @ covariance @ (slopes - beta)

    least = min(map(risk, path.slopes))
    # Cross-validation cannot know where to stop, so its grid spans a factor of 100 at least.
    ratio = path.alphas[1] / path.alphas[0]
    count = max(len(path.alphas), 1 + int(np.log(0.01) / np.log(ratio)))
    alphas = path.alphas[0] * ratio ** np.arange(count)
    if is_l2:
        peers = {"scikit-learn": partial(sklearn_cv, X, y, penalty, alphas)}
    else:
        peers = {"skglm": partial(skglm_cv, X, y, loss, penalty, alphas)}
    return Case(
        f"{'L2' if is_l2 else 'Huber'}, {type(penalty).__name__}, {n} × {p}",
        lambda: hd.fit(X, y, loss, penalty=penalty).params[1:],
        peers,
        lambda slopes: max(risk(slopes) / least - 1, 0.0),
        tolerance=0.5,
    )


def cases(quick):
    if quick:
        yield case(60, 40, hd.L2(), hd.Lasso())
        return
    for n, p in SHAPES:
        for loss in (hd.L2(), hd.Huber(1.5)):
            for penalty in (hd.Ridge(), hd.Lasso(), hd.ElasticNet()):
                yield case(n, p, loss, penalty)


RACES = [
    Race(
        "Tuned penalties",
        "`hd.fit` with no alpha, against five-fold cross-validation and a last fit. The peers get "
        "standardised columns and the path's own 10 to 25 alphas, continued to a hundredth of the "
        "first, in place of scikit-learn's 100. They run warm-started at their default tolerance. "
        "The error is the excess of the chosen fit's risk over the least on the path, on this one "
        "table.",
        cases,
        mean_at_least=2.0,
    )
]
