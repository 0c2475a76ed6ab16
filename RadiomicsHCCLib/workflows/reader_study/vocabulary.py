"""The ordinary words of an exclusion or a radiologist's comment. A text made only of these names nobody."""

import re

_WORDS = """
a about above abroad after again against ago all almost along already also although an and another any are around as at
away be because been before behind being below beside between beyond both but by can cannot could did do does done due
during each either else enough even ever few first for from further had has have he her here him his how however i if in
inside into is it its just last later least less like may might more most much must near nearby neither never next no
none nor not now of off on once one only onto or other otherwise our out outside over own per perhaps please quite
rather same second see seen several she should since so some still such than that the their them then there these they
third this those though three through throughout to too towards twice two under unless until up upon us versus very via
vs was we well were what when where whether which while who whole why with within without would yes yet

absent accept accord adequate adjacent adjudicate adjudicator admit age agree alive ambiguous analyse analysis answer
appear appearance apply assess atypical available bad base baseline begin benign better big blur border borderline
bright call cancel case category cause central centre center certain change check child class classic clear clinic
clinical close cohort comment compare comparison complete confirm consensus consent consider consistent contain correct
corrupt criteria criterion current damage dark data date day dead death decease decide decline decrease definite degrade
delete depth diagnose diagnosis diagnostic diameter die died differ different difficult diffuse disagree discuss
distinct double doubt doubtful drop dropout duplicate early edge eligible empty enrol equivocal error evaluate evidence
exam examination exclude exclusion expect export external fail failure faint false favor favour feature file final find
finding focal focus foci follow followup found free give given good grade grew group grow grown growth hard healthy held
high history hold homogeneous heterogeneous hospital identical ill image import inadequate include inclusion incomplete
inconclusive incorrect increase indeterminate ineligible inform informed insufficient internal interval invalid
irregular judge keep know known lack large late left likely limit list little long look lost low made main major make
margin mark match measure measurement medical meet met mild minor miss mistake mix moderate month move multiple need
negative new normal note number observation old open outcome outline overlap part partial participate patient pending
person pilot place plan poor positive possible present previous primary prior probable problem proof protocol prove
proven pseudonym quality question rare read reader reason recent recheck record refuse region remove repeat report
request research result review right rule sample scan scanner score screen severe shape show shown sign similar single
site size slight small smooth stable stage standard state strong study subtle suggest suitable sure surveillance suspect
suspicious synthetic take taken technical test text thick thin time tiny total training transfer trial true truth type
typical unable unavailable uncertain unchanged unclear underwent unknown unlikely unreadable unsuitable unsure unusable
usable use valid value visible week withdraw withdrawal withdrawn withdrew word work worse wrong year young

abdomen ablate ablation abscess acquisition adc adenoma adenocarcinoma afp agent alcohol allergy ancillary
angiomyolipoma anterior aphe arterial artery artefact artifact ascites axial axis bclc bile biliary biopsy bleed blood
branch breast breath breathe cancer capsule carcinoma caudate cava cca cell ceus chemoembolisation chemoembolization
chemotherapy chest cholangiocarcinoma chronic cirrhosis cirrhotic claustrophobia coil colon colorectal combine contrast
corona coronal coverage crlm ct cyst cystic cytology delay dicom differentiate diffusion dilate disease dome dose duct
dwi dynamic dysplastic easl ecog edmondson embolisation embolization enhance enhancement explant extracellular
extrahepatic extravasation fat fatty fibrosis fnh gadobenate gadolinium gadoxetate gallbladder haemangioma haemorrhage
hbp hbv hcc hcv head hemangioma hemorrhage hepatectomy hepatic hepatitis hepatobiliary hepatocellular hilum histology
histological hyperenhancement hyperintense hyperintensity hyperplasia hypervascular hypointense hypointensity
hypovascular icc icca immunotherapy implant infiltrative inferior injection intrahepatic invasion iodine iron isointense
ivc kidney lateral lesion lipiodol lirads liver lobe locoregional lr lung lymph lymphoma malignancy malignant mass
medial metal metastases metastasis metastatic microvascular microwave middle mm cm ml mosaic motion mr mri mvi nash
necrosis necrotic neoplasm neuroendocrine node nodular nodule noise nonrim operate operation pacemaker pacs pancreas
parenchyma pathology pathological perfusion peripheral peritumoral phantom phase portal post posterior postoperative pre
precontrast pregnancy pregnant preoperative pseudolesion pugh radiation radiofrequency radiologist radiology
radiotherapy rads recurrence recurrent regenerative renal resect resection respiratory response restriction rfa rim
rupture sagittal satellite sbrt scar segment sequence series shunt signal slice solid sorafenib specimen spleen
steatosis stent subcapsular subtraction superior surgery surgical systemic tace tare targetoid therapy thrombosis
thrombus tips tissue tiv transient transitional transplant transplantation treat treatment tumor tumour ultrasound
untreated vascular vein venous vessel viable volume wash washout weight
"""
_KNOWN = frozenset(_WORDS.split())
_ENDINGS = dict.fromkeys(("s", "es", "d", "ed", "ing", "ly", "er", "r", "est"), "") | {"ies": "y", "ied": "y"}
# Small numbers, single letters, liver segments and pseudonyms.
_SHORT = re.compile(r"\d{1,3}|[a-z]|[ivx]{1,4}[ab]?")


def is_ordinary(word: str) -> bool:
    """Whether a word in lower case is one of the list, or an inflection of one."""
    stems = [word.removesuffix(ending) + stem for ending, stem in _ENDINGS.items() if word.endswith(ending)]
    if word.endswith(("ing", "ly")):
        stems += [word.removesuffix("ing") + "e", word.removesuffix("y") + "e"]
    # A stem of one or two letters would make names such as Ned and Bes ordinary.
    return word in _KNOWN or bool(_SHORT.fullmatch(word)) or any(len(stem) > 2 and stem in _KNOWN for stem in stems)
