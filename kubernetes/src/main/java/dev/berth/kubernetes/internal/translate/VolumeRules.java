package dev.berth.kubernetes.internal.translate;

import dev.berth.core.model.Pod;

/** Adds what its volumes ask of a node to a pod that is being translated. */
public interface VolumeRules {
  VolumeRules NONE = (source, pod) -> false;

  /** Returns whether only kube-scheduler can bind the pod. */
  boolean apply(io.fabric8.kubernetes.api.model.Pod source, Pod.Builder pod);

  /** For a pod that does not exist yet: keeps it to its volumes' nodes, and books nothing. */
  default void applyToStandIn(io.fabric8.kubernetes.api.model.Pod source, Pod.Builder pod) {}
}
