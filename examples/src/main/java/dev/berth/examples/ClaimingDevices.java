package dev.berth.examples;

import dev.berth.core.Scheduler;
import dev.berth.core.decision.Placed;
import dev.berth.core.model.Device;
import dev.berth.core.model.DeviceClaim;
import dev.berth.core.model.DeviceRequest;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;

/** Places a pod on a MIG instance, and one on cards and NICs that share a PCIe root. */
public final class ClaimingDevices {
  private ClaimingDevices() {}

  public static void main(String[] args) {
    instance();
    cardsAndNics();
  }

  static void instance() {
    Node node = Node.builder("a").gpus(8, "A100", "80Gi").mig().build();
    Pod pod = Pod.builder("small").mig("3g.40gb").build();
    place(pod, node);
  }

  static void cardsAndNics() {
    Node.Builder node = Node.builder("a").gpus(8, "H100");
    for (int i = 0; i < 8; i++) {
      node.device(Device.of("gpu" + i).asCard(i).withAttribute("pcieRoot", "r" + i / 2));
      node.device(Device.of("nic" + i).withAttribute("pcieRoot", "r" + i / 2));
    }
    DeviceClaim claim =
        DeviceClaim.of("train", DeviceRequest.cards("gpus", 2), DeviceRequest.of("nics", 2))
            .matching("pcieRoot");
    Pod pod = Pod.builder("worker").deviceClaim(claim).build();
    place(pod, node.build());
  }

  private static void place(Pod pod, Node node) {
    Scheduler scheduler = Scheduler.builder().build();
    scheduler.putNode(node);
    if (scheduler.schedule(pod) instanceof Placed placed) {
      System.out.println(pod.name() + " gets " + placed.placement().devices());
    }
  }
}
