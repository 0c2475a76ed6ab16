from RadiomicsHCCLib.models import prediction


def predict(model, image, mask):
    return prediction.predict(model, [prediction.Scan(model.channels[0], image, mask)])
