"""The published studies as recipes, a file each, and what runs them on a user's table."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from RadiomicsHCCLib.studies.recipe import Recipe

RECIPES = {
    "general": "Your own question",
    "diagnosis": "HCC or not, against readers (Jiang et al. 2019)",
    "early-hcc": "HCC before it can be seen (Sun et al. 2022)",
    "mvi": "Microvascular invasion on MRI (Li et al. 2022)",
    "cirrhosis": "The cause of cirrhosis (Elkilany et al. 2021)",
    "mvi-ultrasound": "Microvascular invasion from raw ultrasound (Dong et al. 2019)",
}


def load_recipe(name: str) -> "Recipe":
    """Only now is scikit-learn loaded."""
    return import_module(f"{__name__}.recipes.{name.replace('-', '_')}").RECIPE
