"""SciPy's special functions, as ufuncs that fuse. Their C expressions are in `ir/ops/special_ops.py`."""

from clarray.scipy.special.sums import log_softmax, logsumexp, softmax
from clarray.scipy.special.ufunc import SpecialUfunc as _SpecialUfunc

__all__ = [
    "beta",
    "betainc",
    "betaincc",
    "betaln",
    "boxcox",
    "boxcox1p",
    "dawsn",
    "digamma",
    "entr",
    "erf",
    "erfc",
    "erfcinv",
    "erfcx",
    "erfi",
    "erfinv",
    "exp1",
    "expi",
    "expit",
    "expm1",
    "exprel",
    "gamma",
    "gammainc",
    "gammaincc",
    "gammaln",
    "gammasgn",
    "huber",
    "i0",
    "i0e",
    "i1",
    "i1e",
    "inv_boxcox",
    "inv_boxcox1p",
    "j0",
    "j1",
    "k0",
    "k0e",
    "k1",
    "k1e",
    "kl_div",
    "log1p",
    "log_expit",
    "log_ndtr",
    "log_softmax",
    "loggamma",
    "logit",
    "logsumexp",
    "ndtr",
    "ndtri",
    "pseudo_huber",
    "psi",
    "rel_entr",
    "rgamma",
    "softmax",
    "xlog1py",
    "xlogy",
    "y0",
    "y1",
]

# The error function and the normal distribution
erf = _SpecialUfunc("erf", 1, "dfDF")
erfc = _SpecialUfunc("erfc", 1, "dfDF")
erfcx = _SpecialUfunc("erfcx", 1, "dfDF")
erfi = _SpecialUfunc("erfi", 1, "dfDF")
dawsn = _SpecialUfunc("dawsn", 1, "dfDF")
ndtr = _SpecialUfunc("ndtr", 1, "dfDF")
log_ndtr = _SpecialUfunc("log_ndtr", 1, "dfDF")
erfinv = _SpecialUfunc("erfinv", 1, "fd")
erfcinv = _SpecialUfunc("erfcinv", 1, "fd")
ndtri = _SpecialUfunc("ndtri", 1, "fd")

# Gamma and beta
gamma = _SpecialUfunc("gamma", 1, "dfDF")
rgamma = _SpecialUfunc("rgamma", 1, "dfDF")
loggamma = _SpecialUfunc("loggamma", 1, "dfDF")
psi = digamma = _SpecialUfunc("psi", 1, "dfDF")
gammaln = _SpecialUfunc("gammaln", 1, "df")
gammasgn = _SpecialUfunc("gammasgn", 1, "df")
beta = _SpecialUfunc("beta", 2, "df", widens=True)
betaln = _SpecialUfunc("betaln", 2, "df", widens=True)
gammainc = _SpecialUfunc("gammainc", 2, "df", widens=True)
gammaincc = _SpecialUfunc("gammaincc", 2, "df", widens=True)
betainc = _SpecialUfunc("betainc", 3, "fd", widens=True)
betaincc = _SpecialUfunc("betaincc", 3, "fd", widens=True)

# Bessel functions and exponential integrals
j0 = _SpecialUfunc("j0", 1, "df")
j1 = _SpecialUfunc("j1", 1, "df")
y0 = _SpecialUfunc("y0", 1, "df")
y1 = _SpecialUfunc("y1", 1, "df")
i0 = _SpecialUfunc("i0", 1, "df")
i1 = _SpecialUfunc("i1", 1, "df")
i0e = _SpecialUfunc("i0e", 1, "df")
i1e = _SpecialUfunc("i1e", 1, "df")
k0 = _SpecialUfunc("k0", 1, "df")
k1 = _SpecialUfunc("k1", 1, "df")
k0e = _SpecialUfunc("k0e", 1, "df")
k1e = _SpecialUfunc("k1e", 1, "df")
exp1 = _SpecialUfunc("exp1", 1, "fdFD")
expi = _SpecialUfunc("expi", 1, "fdFD")

# Logistic functions, entropies, losses and power transforms
expit = _SpecialUfunc("expit", 1, "df")
logit = _SpecialUfunc("logit", 1, "df")
log_expit = _SpecialUfunc("log_expit", 1, "df")
exprel = _SpecialUfunc("exprel", 1, "df")
log1p = _SpecialUfunc("log1p", 1, "dfDF")
expm1 = _SpecialUfunc("expm1", 1, "dfDF")
xlogy = _SpecialUfunc("xlogy", 2, "dfDF")
xlog1py = _SpecialUfunc("xlog1py", 2, "dfDF")
entr = _SpecialUfunc("entr", 1, "fd")
rel_entr = _SpecialUfunc("rel_entr", 2, "fd")
kl_div = _SpecialUfunc("kl_div", 2, "fd")
huber = _SpecialUfunc("huber", 2, "fd")
pseudo_huber = _SpecialUfunc("pseudo_huber", 2, "fd")
boxcox = _SpecialUfunc("boxcox", 2, "fd")
boxcox1p = _SpecialUfunc("boxcox1p", 2, "fd")
inv_boxcox = _SpecialUfunc("inv_boxcox", 2, "fd", widens=True)
inv_boxcox1p = _SpecialUfunc("inv_boxcox1p", 2, "fd", widens=True)
