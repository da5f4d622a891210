/* What the two readers of a SageMaker Debugger folder share. */
#ifndef SSC_READ_SAGEMAKER_H
#define SSC_READ_SAGEMAKER_H

#define SSC_SAGEMAKER_FORMAT "SageMaker Debugger"

#endif
