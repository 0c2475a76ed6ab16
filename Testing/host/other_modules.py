"""What Slicer's own modules do to the scene and to every view, as the desktop application was seen to do it."""

import slicer
import vtk


def add_items_as_slicer_does(scene):
    """qSlicerSubjectHierarchyPluginLogic::onNodeAdded gives an item to each displayable node that is not hidden."""

    @vtk.calldata_type(vtk.VTK_OBJECT)
    def on_added(_, event, node):
        if node.IsA("vtkMRMLDisplayableNode") and not node.GetHideFromEditors():
            hierarchy = scene.GetSubjectHierarchyNode()
            hierarchy.CreateItem(hierarchy.GetSceneItemID(), node)

    @vtk.calldata_type(vtk.VTK_OBJECT)
    def on_removed(_, event, node):
        hierarchy = scene.GetSubjectHierarchyNode()
        if not scene.IsClosing() and (item := hierarchy.GetItemByDataNode(node)):
            hierarchy.RemoveItem(item, False)

    scene.AddObserver(scene.NodeAddedEvent, on_added)
    scene.AddObserver(scene.NodeRemovedEvent, on_removed)
    scene.AddObserver(scene.EndCloseEvent, lambda *_: scene.GetSubjectHierarchyNode().RemoveAllItems(False))


def click_the_eye(volume):
    """qSlicerSubjectHierarchyVolumesPlugin::showVolumeInAllViews, which the Data module's eye icon calls."""
    for logic in slicer.app.applicationLogic().GetSliceLogics():
        logic.GetSliceCompositeNode().SetBackgroundVolumeID(volume.GetID())
        logic.GetSliceNode().SetOrientationToDefault()
        logic.RotateSliceToLowestVolumeAxes(False)
        logic.FitSliceToBackground()


def open_the_segment_editor():
    """SegmentEditor.py's enter(). Returns the segmentation and the source volume's ID that it would take."""
    views = slicer.util.getNodesByClass("vtkMRMLSliceCompositeNode")
    source = next(filter(None, (view.GetBackgroundVolumeID() for view in views)), None)
    return slicer.mrmlScene.GetFirstNode(None, "vtkMRMLSegmentationNode"), source
