package dev.berth.kubernetes.internal.dra;

import dev.berth.core.model.AllocatedDevice;
import dev.berth.core.model.Pod;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.PlacementRecord;
import dev.berth.kubernetes.internal.translate.Names;
import dev.berth.kubernetes.internal.translate.ObjectKey;
import java.util.List;

/**
 * Books the devices of an allocated claim that no bound pod holds.
 *
 * @param draining whether they are about to come free, so that a preemptor may wait for them
 */
public record Placeholder(
    ObjectKey claim, String node, List<AllocatedDevice> devices, boolean draining) {
  /** Its name in the dispatcher, which no pod can have. */
  public String name() {
    return Names.inNamespace(claim.namespace(), "resourceclaim/" + claim.name());
  }

  public void bookIn(Dispatcher dispatcher) {
    Pod pod = Pod.builder(name()).namespace("resource claims").placeholder().build();
    if (draining) {
      // Were it to run on the devices even for an instant, reservations of them would be cancelled.
      dispatcher.bind(pod, node);
      dispatcher.terminating(name());
    }
    dispatcher.bind(pod, node, PlacementRecord.of(List.of()).withDevices(devices));
  }
}
