package box

import "errors"

func firstProcessOf(Spec) (launch, error) { return launch{}, errors.ErrUnsupported }

func confine(Spec) (confinement, error) { return nil, errors.ErrUnsupported }
