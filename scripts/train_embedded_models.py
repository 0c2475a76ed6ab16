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
from sklearn.model_selection import GridSearchCV, StratifiedGroupKFold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from RadiomicsHCCLib.features.names import Family, pyradiomics_defaults
from RadiomicsHCCLib.features.settings import (
    Binning,
    BinRule,
    FeatureSettings,
    Frame,
    Interpolator,
    Resampling,
    Selection,
)
from RadiomicsHCCLib.models.catalogue import EMBEDDED_FOLDER, HCC_VS_OTHER
from RadiomicsHCCLib.models.channels import Channel
from RadiomicsHCCLib.models.model import Auc, Formula, Model, ModelInput, Tolerance, Validation, save_model
from RadiomicsHCCLib.models.steps import Linear, Step
from RadiomicsHCCLib.statistics.estimates import over_folds
from RadiomicsHCCLib.terms import Modality, Phase

FOLDS, REPEATS = 5, 10
PENALTIES = np.logspace(-3, 1, 9)
# The timing of the table's fourth phase, VEIN, is unknown, so it is validated but not shipped.
PHASES = {"PORT": Phase.PORTAL, "TARD": Phase.DELAYED, "ART": Phase.ARTERIAL}

SHAPE = [
    Formula(label, {f"original_shape_{name}": 1.0}, log=True)
    for name, label in {
        "Elongation": "elongation (1 is round)",
        "Flatness": "flatness (1 is round)",
        "LeastAxisLength": "shortest axis, mm",
        "MajorAxisLength": "longest axis, mm",
        "Maximum2DDiameterColumn": "coronal diameter, mm",
        "Maximum2DDiameterRow": "sagittal diameter, mm",
        "Maximum2DDiameterSlice": "axial diameter, mm",
        "Maximum3DDiameter": "3D diameter, mm",
        "MeshVolume": "mesh volume, mm³",
        "MinorAxisLength": "middle axis, mm",
        "Sphericity": "sphericity",
        "SurfaceArea": "surface area, mm²",
        "SurfaceVolumeRatio": "surface to volume, 1/mm",
        "VoxelVolume": "voxel volume, mm³",
    }.items()
]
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
    tuple(Selection(family, pyradiomics_defaults(family)) for family in (Family.SHAPE, Family.FIRST_ORDER)),
    Frame.LPS,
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


def fit(x: np.ndarray, y: np.ndarray, patients: np.ndarray) -> Pipeline:
    search = GridSearchCV(
        make_pipeline(StandardScaler(), LogisticRegression(solver="newton-cholesky", tol=1e-10)),
        {"logisticregression__C": PENALTIES},
        scoring="neg_log_loss",
        cv=StratifiedGroupKFold(FOLDS, shuffle=True, random_state=0),
    )
    return search.fit(x, y, groups=patients).best_estimator_


def nested_auc(rows: pd.DataFrame, formulas: list[Formula]) -> Auc:
    x, y, patients = inputs(rows, formulas), rows["hcc"].to_numpy(), rows["patient"].to_numpy()
    aucs = [
        roc_auc_score(y[test], fit(x[train], y[train], patients[train]).decision_function(x[test]))
        for repeat in range(REPEATS)
        for train, test in StratifiedGroupKFold(FOLDS, shuffle=True, random_state=repeat).split(x, y, patients)
    ]
    mean, _ = over_folds(np.array(aucs), FOLDS)
    return Auc(*(round(value, 4) for value in (mean.value, mean.low, min(mean.high, 1))))


def train(rows: pd.DataFrame, phase: Phase, auc: Auc, every_phase: str, table_digest: str) -> Model:
    formulas = SHAPE + INTENSITY
    x = inputs(rows, formulas)
    scaler, logistic = (step for _, step in fit(x, rows["hcc"].to_numpy(), rows["patient"].to_numpy()).steps)
    numbers = np.column_stack([scaler.mean_, scaler.scale_, x.min(0), x.max(0)]).round(8).tolist()
    weighted = Linear(tuple(logistic.coef_[0].round(8).tolist()), round(float(logistic.intercept_[0]), 8))
    counts = tuple(np.bincount(rows["hcc"]).tolist())
    method = (
        f"Mean over {REPEATS} repeats of {FOLDS} stratified folds, split by patient, with the ridge penalty tuned "
        "inside each fold; the interval is a corrected resampled t interval."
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
        steps=(Step(weighted, tuple(range(len(formulas)))),),
        outputs=(len(formulas),),
        threshold=0.5,
        tolerance=Tolerance(sd=0.5, share=0.0),
        validation=Validation(auc, {"Shape alone": nested_auc(rows, SHAPE)}, counts, "tumors", method),
        cancers_only=True,
        limits=(
            "Every training tumor was a primary liver cancer. It has seen no benign lesion and no metastasis, and "
            "its probability assumes that mix.",
            "Shape carries most of the signal, so the outline moves the answer: a smoother one favours HCC.",
            f"AUC by phase: {every_phase}. Portal venous is used first, then delayed, then arterial. That order was "
            "chosen after seeing these figures, so the first is somewhat optimistic.",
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
    aucs = {code: nested_auc(by_phase[code], SHAPE + INTENSITY) for code in (*PHASES, "VEIN")}
    names = {code: phase.label for code, phase in PHASES.items()} | {"VEIN": "a phase of unknown timing, not used,"}
    every_phase = "; ".join(f"{names[code]} {auc}" for code, auc in aucs.items())
    digest = hashlib.sha256(arguments.table.read_bytes()).hexdigest()
    for code, phase in PHASES.items():
        model = train(by_phase[code], phase, aucs[code], every_phase, digest)
        save_model(model, arguments.output / f"{model.name}.json")
        print(f"{model.name}: AUC {model.validation.auc}")


if __name__ == "__main__":
    main()
