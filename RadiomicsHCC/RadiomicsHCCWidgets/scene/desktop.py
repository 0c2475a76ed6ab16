"""Every call that only desktop Slicer can run, each with the source file it was checked against (Slicer v5.12.3)."""

import shutil
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import qt
import slicer
import vtk

from RadiomicsHCCLib.errors import InputError

_CHROME = (
    ("LogoLabel", "visible"),
    ("StatusBar", "visible"),
    ("ModulePanel", "helpAndAcknowledgmentVisible"),
    ("DataProbeCollapsibleWidget", "visible"),
)
_FILE_LOADED = "newFileLoaded(qSlicerIO::IOProperties)"
_FOCUS_CHANGED = "focusChanged(QWidget*,QWidget*)"
_LOW_WINDOW_PIXELS = 900


def pythonExecutable() -> str:
    """Base/Python/slicer/util.py, executePythonModule: Slicer puts PythonSlicer on the PATH."""
    found = shutil.which("PythonSlicer")
    if found is None:
        raise InputError("PythonSlicer was not found, so this step cannot run. Start Slicer by its own launcher.")
    return found


def privatePackagesFolder() -> Path:
    """Base/QTCore/qSlicerCoreApplication.h. One for each Slicer revision, so packages always fit its Python."""
    return Path(slicer.app.extensionsInstallPath).with_name(f"RadiomicsHCC-packages-{slicer.app.revision}")


def stopLoggingToFile() -> None:
    """CTK's Libs/Core/ctkErrorLogAbstractModel.h. Slicer would keep a copy of all that a command prints."""
    slicer.app.errorLogModel().fileLoggingEnabled = False


def defaultCasesFolder() -> Path:
    """Base/QTCore/qSlicerCoreApplication.h: by default the user's documents."""
    return Path(slicer.app.defaultScenePath) / "RadiomicsHCC cases"


def applicationName() -> str:
    """Base/QTCore/qSlicerCoreApplication.h."""
    return f"Slicer {slicer.app.majorVersion}.{slicer.app.minorVersion}, revision {slicer.app.revision}"


def processEvents() -> None:
    """As Base/Python/slicer/util.py lets the application run while it waits."""
    slicer.app.processEvents()


def currentLayout() -> int | None:
    """Libs/MRML/Widgets/qMRMLLayoutManager.h. There is none without a main window, or while Slicer shuts down."""
    manager = slicer.app.layoutManager()
    return None if manager is None else manager.layout


def setLayout(layoutId: int, description: str = "") -> None:
    """qMRMLLayoutManager.h. Its views exist when this returns."""
    manager = slicer.app.layoutManager()
    node = manager.layoutLogic().GetLayoutNode()
    if description and not node.IsLayoutDescription(layoutId):
        node.AddLayoutDescription(layoutId, description)
    if manager.layout != layoutId:
        manager.setLayout(layoutId)


def setUpViewBar(view: str, attribute: str, value: str) -> None:
    """Libs/MRML/Widgets/qMRMLSliceControllerWidget.cxx and qMRMLNodeComboBox.h.

    The bar's menus list only volumes with that attribute. At its full width, three bars push a laptop's window off
    the screen.
    """
    controller = slicer.app.layoutManager().sliceWidget(view).sliceController()
    controller.minimumWidth, controller.showMaximizeViewButton = 1, False  # A double click maximizes a view too.
    for name in ("ViewLabel", "FitToWindowToolButton"):
        slicer.util.findChild(controller, name).visible = False
    for layer in ("Background", "Foreground", "LabelMap"):
        (menu,) = slicer.util.findChildren(controller, f"{layer}ComboBox")
        menu.showHidden = True
        for kind in menu.nodeTypes:
            menu.addAttribute(kind, attribute, value)


def foldDataProbe(folded: bool) -> bool:
    """Base/QTApp/Resources/UI/qSlicerMainWindow.ui. Only in a low window is it folded. Returns how it was before."""
    window = slicer.util.mainWindow()
    if window is None:
        return False
    probe = slicer.util.findChild(window, "DataProbeCollapsibleWidget")
    before = probe.collapsed
    if not folded or window.height < _LOW_WINDOW_PIXELS:
        probe.collapsed = folded
    return before


def watchSaveDialog(handler: Callable[[bool], object]) -> Callable[[], object]:
    """Base/QTGUI/qSlicerSaveDataDialog.cxx. The scene has a StartSaveEvent, but nothing sends it.

    `handler` is told whether the dialog is open. Returns what ends the watch.
    """

    def onFocusChanged(*_: Any) -> None:
        handler(
            any(each.visible and each.objectName == "qSlicerSaveDataDialog" for each in slicer.app.topLevelWidgets())
        )

    slicer.app.connect(_FOCUS_CHANGED, onFocusChanged)
    return partial(slicer.app.disconnect, _FOCUS_CHANGED, onFocusChanged)


def watchLoading(handler: Callable[[], object]) -> Callable[[], object]:
    """Base/QTCore/qSlicerCoreIOManager.h. For each file that the user drops or adds. Returns what ends the watch."""

    def onLoaded(*_: Any) -> None:
        handler()

    manager = slicer.app.ioManager()
    manager.connect(_FILE_LOADED, onLoaded)
    return partial(manager.disconnect, _FILE_LOADED, onLoaded)


def clearForReading(undo: ExitStack) -> None:
    """Base/Python/slicer/util.py. Hide the logo, help, status bar and Data Probe, until `undo` is closed."""
    if (window := slicer.util.mainWindow()) is None:
        return
    for name, shown in _CHROME:
        widget = slicer.util.findChild(window, name)
        if widget.helpAndAcknowledgmentVisible if shown != "visible" else not widget.isHidden():
            setattr(widget, shown, False)
            undo.callback(setattr, widget, shown, True)


def resizePanel(pixels: int) -> int:
    """Base/QTApp/Resources/UI/qSlicerMainWindow.ui. Set the module panel's width, and return the one that it had."""
    window = slicer.util.mainWindow()
    for dock in slicer.util.findChildren(window, "PanelDockWidget") if window is not None else ():
        before = dock.width
        window.resizeDocks([dock], [pixels], qt.Qt.Horizontal)
        return before
    return pixels


def putAboveViews(widget: Any) -> None:
    """Base/QTApp/qSlicerMainWindow.cxx, where the central widget's layout holds nothing but the views' frame."""
    if (window := slicer.util.mainWindow()) is not None:
        layout = slicer.util.findChild(window, "CentralWidget").layout()
        layout.setDirection(qt.QBoxLayout.TopToBottom)
        layout.setSpacing(0)
        layout.insertWidget(0, widget)


def viewArea() -> tuple[int, int]:
    """qMRMLLayoutManager.h, and CTK's ctkLayoutManager.h. The room for all views, in device-independent pixels."""
    manager = slicer.app.layoutManager()
    return (0, 0) if manager is None else (manager.viewport().width, manager.viewport().height)


def showViews(shown: bool) -> None:
    """CTK's ctkLayoutManager.h. While the views are hidden, what `putAboveViews` added has their room."""
    if (manager := slicer.app.layoutManager()) is not None:
        manager.viewport().visible = shown


def isPointerOnViews() -> bool:
    """CTK's ctkLayoutManager.h. For Qt it stays there until a drag ends, wherever that leads."""
    manager = slicer.app.layoutManager()
    return manager is not None and manager.viewport().underMouse()


def bareView(view: str) -> tuple[Any, Any]:
    """qMRMLSliceWidget.h, and CTK's ctkVTKAbstractView.h. Returns the widget that is drawn in, and its interactor.

    The view loses its bar and Slicer's corner text, and a drag with the left button sets its window, as in a PACS.
    """
    widget = slicer.app.layoutManager().sliceWidget(view)
    widget.sliceController().visible = False
    sliceView = widget.sliceView()
    sliceView.cornerAnnotation().SetVisibility(False)
    tool = sliceView.displayableManagerByClassName("vtkMRMLScalarBarDisplayableManager").GetWindowLevelWidget()
    tool.SetForegroundVolumeEditable(False)
    drag = tool.WidgetStateIdle, vtk.vtkCommand.LeftButtonPressEvent, vtk.vtkEvent.NoModifier
    # The first translation of an event counts, so Slicer's own must be removed.
    tool.SetEventTranslation(*drag, tool.WidgetEventNone)
    tool.SetEventTranslationClickAndDrag(
        *drag,
        tool.WidgetStateAdjustWindowLevel,
        tool.WidgetEventAlwaysOnAdjustWindowLevelStart,
        tool.WidgetEventAlwaysOnAdjustWindowLevelEnd,
    )
    return sliceView.VTKWidget(), sliceView.interactor()


def bareThreeDView(node: Any) -> None:
    """qMRMLLayoutManager.h and qMRMLThreeDWidget.h. Without its bar, it is as large as the slice views."""
    slicer.app.layoutManager().viewWidget(node).threeDController().visible = False


def showTip(widget: Any) -> None:
    """Qt's QToolTip. The widget's tip shows at once, for as long as the pointer stays."""
    qt.QToolTip.showText(qt.QCursor.pos(), widget.toolTip, widget)


def clickInView(view: str, pixel: tuple[int, int]) -> None:
    """qMRMLLayoutManager.h, and Base/Python/slicer/util.py. The pointer comes there first, as a user's does."""
    widget = slicer.app.layoutManager().sliceWidget(view)
    for button in ("None", "Left"):
        slicer.util.clickAndDrag(widget, button, pixel, pixel, 1)


def selectModule(name: str) -> None:
    """Base/Python/slicer/util.py."""
    slicer.util.selectModule(name)


def moduleWidget(name: str) -> Any:
    """Base/Python/slicer/util.py. After a Reload it is the new one."""
    return slicer.util.getModuleWidget(name)


def createSegmentEditor() -> Any:
    """Modules/Loadable/Segmentations/Widgets/qMRMLSegmentEditorWidget.h, and Modules/Scripted/SegmentEditor."""
    import qSlicerSegmentationsModuleWidgetsPythonQt

    editor = qSlicerSegmentationsModuleWidgetsPythonQt.qMRMLSegmentEditorWidget()
    editor.maximumNumberOfUndoStates = 10
    editor.segmentationNodeSelectorVisible = False
    editor.sourceVolumeNodeSelectorVisible = False
    editor.addRemoveSegmentButtonsVisible = False
    editor.switchToSegmentationsButtonVisible = False
    editor.specifyGeometryButtonVisible = False
    editor.show3DButtonVisible = False  # outlines show only in our slice views
    editor.autoShowSourceVolumeNode = False  # it would put one phase into every view
    editor.setEffectNameOrder(["Paint", "Erase", "Draw", "Scissors", "Smoothing", "Margin", "Islands"])
    editor.unorderedEffectsVisible = False
    return editor


def startEditing(editor: Any, parameters: Any, segmentation: Any, segmentId: str, volume: Any) -> None:
    """qMRMLSegmentEditorWidget.h. The parameter node goes in before the scene, so that no selection is lost."""
    editor.setMRMLSegmentEditorNode(parameters)
    editor.setMRMLScene(slicer.mrmlScene)
    editor.setSegmentationNode(segmentation)
    editor.setSourceVolumeNode(volume)
    editor.setCurrentSegmentID(segmentId)
    editor.installKeyboardShortcuts()


def stopEditing(editor: Any) -> None:
    """qMRMLSegmentEditorWidget.h."""
    editor.uninstallKeyboardShortcuts()
    editor.setActiveEffect(None)
    editor.setEffectCursor(None)  # while the scene closes, the call above leaves the brush's cursor
    editor.removeViewObservations()
    editor.setSegmentationNode(None)
    editor.setMRMLSegmentEditorNode(None)


def openSegmentEditor(segmentation: Any, volume: Any, focusRas: Any) -> None:
    """Modules/Scripted/SegmentEditor/SegmentEditor.py, whose enter() takes the first segmentation if it has none."""
    editor = moduleWidget("SegmentEditor").editor
    editor.setSegmentationNode(segmentation)
    editor.setSourceVolumeNode(volume)
    selectModule("SegmentEditor")
    slicer.util.setSliceViewerLayers(background=volume, foreground=None, label=None, fit=True)
    if focusRas:
        slicer.vtkMRMLSliceNode.JumpAllSlices(slicer.mrmlScene, *focusRas, slicer.vtkMRMLSliceNode.OffsetJumpSlice)


def _database() -> Any:
    """Modules/Scripted/DICOM/DICOM.py sets it; its methods are in CTK's Libs/DICOM/Core/ctkDICOMDatabase.h."""
    database = getattr(slicer, "dicomDatabase", None)
    return database if database is not None and database.isOpen else None


def databasePatients() -> dict[str, str]:
    """Labels by the database's own key."""
    database = _database()
    return {
        key: f"{database.nameForPatient(key).replace('^', ' ')}, {database.fieldForPatient('PatientID', key)}"
        for key in (database.patients() if database else ())
    }


def databaseStudies(patient: str) -> dict[str, str]:
    """Labels by study UID."""
    database = _database()
    return {
        study: f"{database.fieldForStudy('StudyDate', study)} {database.descriptionForStudy(study)}"
        for study in database.studiesForPatient(patient)
    }


def databaseFiles(study: str) -> list[Path]:
    """An image that was queried from a PACS but not retrieved has an empty file name (ctkDICOMDatabase.cpp)."""
    database = _database()
    files = [file for series in database.seriesForStudy(study) for file in database.filesForSeries(series)]
    if not all(files):
        raise InputError("Some images of this exam are still on the server. Retrieve them in the DICOM module.")
    return [Path(file) for file in files]


def requireDatabase() -> None:
    """Create the database as the DICOM module's button does (CTK's ctkDICOMBrowser.cpp), if there is none."""
    key = getattr(slicer, "dicomDatabaseDirectorySettingsKey", None)
    # One that is there but did not open may only need updating, and a new one would hide it.
    if _database() is None and key and not Path(str(qt.QSettings().value(key, "")), "ctkDICOM.sql").exists():
        slicer.util.getModuleWidget("DICOM").browserWidget.dicomBrowser.createNewDatabaseDirectory()
    if _database() is None:
        raise InputError(
            "Slicer could not open its DICOM database. Update or create it in the DICOM module, and try again."
        )


def addToDatabase(filesByUid: dict[str, Path]) -> None:
    """ctkDICOMDatabase.h. The files are copied in, except those whose instance it has. It only logs a failure."""
    requireDatabase()
    database = _database()
    for uid, path in filesByUid.items():
        if not Path(database.fileForInstance(uid)).is_file():
            database.insert(str(path), True, False)
    database.updateDisplayedFields()
    if not all(Path(database.fileForInstance(uid)).is_file() for uid in filesByUid):
        raise InputError("Slicer's DICOM database did not take every file. Is its folder read-only, or its disk full?")


def openInBrowser(path: Path) -> None:
    """As Base/Python/slicer/ScriptedLoadableModule.py opens a file."""
    qt.QDesktopServices.openUrl(qt.QUrl.fromLocalFile(str(path)))
