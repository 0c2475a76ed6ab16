"""Imaging guidelines: answers in, explained result out. "Core" is the ACR's CT/MRI LI-RADS v2018 Core."""
