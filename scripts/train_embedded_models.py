"""Train the embedded models of HCC against other primary liver cancer. The same table gives the same files.

Usage: python scripts/train_embedded_models.py radiomiques_global.xlsx [--output FOLDER]
The table is data/raw/radiomiques_global.xlsx of github.com/LaFerraille/Liver-cancer-detection at df6419e.
"""

import argparse
import hashlib
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from RadiomicsHCCLib.features.families import FAMILIES
from RadiomicsHCCLib.features.settings import (
    Binning,
    BinRule,
    FeatureSettings,
    Interpolator,
    PreprocessingMode,
    Resampling,
    Selection,
)
from RadiomicsHCCLib.models.catalogue import EMBEDDED_FOLDER, HCC_VS_OTHER
from RadiomicsHCCLib.models.channels import Channel
from RadiomicsHCCLib.models.model import Auc, Formula, Model, ModelInput, Tolerance, Validation, save_model
from RadiomicsHCCLib.models.steps import Linear, Step
from RadiomicsHCCLib.statistics.estimates import corrected_resampled_t
from RadiomicsHCCLib.terms import Modality, OutlineMethod, Phase

FOLDS, REPEATS = 5, 10
# The table's best penalty is some thirty times weaker, but with it a change of outline moves the probability by 0.08.
INVERSE_PENALTY = 0.03
# The timing of the table's fourth phase, VEIN, is unknown, so it has no model.
PHASES = {"PORT": Phase.PORTAL, "TARD": Phase.DELAYED, "ART": Phase.ARTERIAL}

# Shape depends too much on who drew the outline to be an input. The volume is kept, without a weight, so that no
# probability is given for a lesion far smaller or larger than any in the table.
VOLUME = Formula("volume, mm³", {"original_shape_MeshVolume": 1.0}, log=True)
# MR intensities do not carry between scanners, so only what a change of gain leaves alone is used.
INTENSITY = [
    Formula(label, {f"original_firstorder_{name}": power for name, power in powers.items()})
    for label, powers in {
        "intensity skewness": {"Skewness": 1.0},
        "intensity kurtosis": {"Kurtosis": 1.0},
        "intensity SD over mean": {"Variance": 0.5, "Mean": -1},
        "interquartile range over median": {"InterquartileRange": 1.0, "Median": -1},
        "10th percentile over median": {"10Percentile": 1.0, "Median": -1},
        "90th percentile over median": {"90Percentile": 1.0, "Median": -1},
    }.items()
]
EXTRACTION = FeatureSettings(
    HCC_VS_OTHER,
    tuple(Selection(family, FAMILIES[family].defaults) for family in ("shape", "firstorder")),
    PreprocessingMode.LPS,
    resampling=Resampling((2.0, 2.0, 2.0), Interpolator.BSPLINE),
    binning=Binning(BinRule.WIDTH, 25.0),
)


def read_tumors(path: Path) -> pd.DataFrame:
    """The table with `hcc` and `patient`. Tumors that share an image belong to one patient."""
    table = pd.read_excel(path)
    tumor = table["classe_name"] + table["patient_num"].astype(str)
    images = pd.crosstab(tumor, table["diagnostics_Image-original_Hash"])
    _, patient = connected_components(images.to_numpy() @ images.to_numpy().T)
    patients = tumor.map(dict(zip(images.index, patient, strict=True)))
    # CHC is French for HCC. The source's README swaps it with CCK, cholangiocarcinoma.
    return pd.concat([table, patients.rename("patient"), (table["classe_name"] == "CHC").rename("hcc")], axis=1)


def inputs(rows: pd.DataFrame, formulas: list[Formula]) -> np.ndarray:
    return np.array([[formula.value(row) for formula in formulas] for row in rows.to_dict("records")])


def fit(x: np.ndarray, y: np.ndarray) -> Pipeline:
    logistic = LogisticRegression(C=INVERSE_PENALTY, solver="newton-cholesky", tol=1e-10)
    return make_pipeline(StandardScaler(), logistic).fit(x, y)


def cross_validated_auc(rows: pd.DataFrame) -> Auc:
    x, y, patients = inputs(rows, INTENSITY), rows["hcc"].to_numpy(), rows["patient"].to_numpy()
    aucs = [
        roc_auc_score(y[test], fit(x[train], y[train]).decision_function(x[test]))
        for repeat in range(REPEATS)
        for train, test in StratifiedGroupKFold(FOLDS, shuffle=True, random_state=repeat).split(x, y, patients)
    ]
    mean, _ = corrected_resampled_t(np.array(aucs), FOLDS)
    return Auc(*(round(value, 4) for value in (mean.value, mean.low, min(mean.high, 1))))


def train(rows: pd.DataFrame, phase: Phase, auc: Auc, every_phase: str, table_digest: str) -> Model:
    formulas = [*INTENSITY, VOLUME]
    x = inputs(rows, formulas)
    logistic = fit(inputs(rows, INTENSITY), rows["hcc"].to_numpy())[-1]
    numbers = np.column_stack([x.mean(0), x.std(0), x.min(0), x.max(0)]).round(8).tolist()
    weighted = Linear(tuple(logistic.coef_[0].round(8).tolist()), round(float(logistic.intercept_[0]), 8))
    counts = tuple(np.bincount(rows["hcc"]).tolist())
    method = (
        f"Mean over {REPEATS} repeats of {FOLDS} stratified folds, split by patient; the interval is a corrected "
        "resampled t interval."
    )
    return Model(
        name=f"{HCC_VS_OTHER}-{phase}",
        title=f"HCC against other primary liver cancer, {phase.label} phase",
        classes=("cholangiocarcinoma or a mixed tumor", "HCC"),
        modality=Modality.MR,
        agents=frozenset(),
        extraction=EXTRACTION,
        channels=(Channel("", phase),),
        inputs=tuple(ModelInput(formula, *row) for formula, row in zip(formulas, numbers, strict=True)),
        steps=(Step(weighted, tuple(range(len(INTENSITY)))),),
        outputs=(len(formulas),),
        threshold=0.5,
        tolerance=Tolerance(sd=0.5, share=0.0),
        validation=Validation(auc, {}, counts, "tumors", method),
        cancers_only=True,
        outlines={OutlineMethod.DRAWN: len(rows)},
        limits=(
            "Every training tumor was a primary liver cancer. It has seen no benign lesion and no metastasis, and "
            "its probability assumes that mix.",
            "It uses only the spread of intensities inside the outline, and no shape. It tells the two groups apart "
            "weakly, so its probabilities stay near the share of HCC in training.",
            f"AUC by phase: {every_phase}. A phase whose interval includes 0.5 has no model. Portal venous is used "
            "first; that was chosen after seeing these figures, so its AUC is somewhat optimistic.",
            "The table comes from a course project and an unnamed hospital, and does not name the contrast agent. "
            "The model has never been validated elsewhere.",
        ),
        provenance={
            "Data": "R. Romand-Ferroni, CentraleSupélec; github.com/LaFerraille/Liver-cancer-detection (MIT licence).",
            "Table SHA-256": table_digest,
        },
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("table", type=Path)
    parser.add_argument("--output", type=Path, default=EMBEDDED_FOLDER)
    arguments = parser.parse_args()
    by_phase = dict(list(read_tumors(arguments.table).groupby("temps_inj")))
    aucs = {phase: cross_validated_auc(by_phase[code]) for code, phase in PHASES.items()}
    every_phase = "; ".join(f"{phase.label} {auc}" for phase, auc in aucs.items())
    digest = hashlib.sha256(arguments.table.read_bytes()).hexdigest()
    for code, phase in PHASES.items():
        path = arguments.output / f"{HCC_VS_OTHER}-{phase}.json"
        path.unlink(missing_ok=True)
        if aucs[phase].low > 0.5:
            save_model(train(by_phase[code], phase, aucs[phase], every_phase, digest), path)
        print(f"{path.stem}: AUC {aucs[phase]}{'' if path.exists() else ', so it is not shipped'}")


if __name__ == "__main__":
    main()
