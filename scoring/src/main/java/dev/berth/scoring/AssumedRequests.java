package dev.berth.scoring;

import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;

/** The key of a score that reads {@link Pod#assumedRequest}, which requests alone do not cover. */
record AssumedRequests(long cpu, long memory) {
  static AssumedRequests of(Pod pod) {
    return new AssumedRequests(
        pod.assumedRequest(Resource.CPU), pod.assumedRequest(Resource.MEMORY));
  }
}
