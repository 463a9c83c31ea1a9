package dev.berth.testkit;

import dev.berth.core.model.Device;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.Node;
import dev.berth.core.model.Resource;
import java.util.ArrayList;
import java.util.List;

/** The devices of generated nodes. A name means the same device wherever it occurs. */
enum Equipment {
  NONE,
  /** Each pair of cards has a PCIe root and a NIC, and three functions share four lanes. */
  NICS,
  /** Like {@link #NICS}, but the A100s may be partitioned and have no root. */
  MIG,
  /** The same, with MIG on the upper four cards alone. */
  SOME_MIG,
  /**
   * Like {@link #NICS}. Card 3 is also listed in slices and partitions, and card 7 only in slices.
   */
  PARTS;

  private static final long A100_MEMORY = 80L << 30;

  /** Returns the node with these devices in place of its own. */
  Node fit(Node node) {
    Node.Builder fitted = bare(node);
    for (Gpu card : node.gpus()) {
      int index = card.index();
      boolean mig =
          card.model().equals("A100") && (this == MIG || (this == SOME_MIG && index >= 4));
      fitted.gpu(
          mig ? card.withMig(false).withMemory(A100_MEMORY).withMig(true) : card.withMig(false));
      if (this != NONE && !mig) {
        devicesOf(index).forEach(fitted::device);
      }
      if (this != NONE && index % 2 == 0) {
        fitted.device(nic(index / 2));
      }
    }
    if (this != NONE) {
      fitted.counter("lanes", 4).counter("engines", 3);
      for (int lanes = 1; lanes <= 3; lanes++) {
        fitted.device(
            Device.of("vf" + lanes).withAttribute("type", "vf").consuming("lanes", lanes));
      }
    }
    return fitted.build();
  }

  private List<Device> devicesOf(int card) {
    List<Device> devices = new ArrayList<>();
    if (this != PARTS || card != 7) {
      devices.add(rooted("card" + card, card / 2).asCard(card));
    }
    for (int i = 1; this == PARTS && (card == 3 || card == 7) && i <= 3; i++) {
      devices.add(rooted("slice" + card + "." + i, card / 2).asSlice(card, 333));
      if (card == 3) {
        devices.add(rooted("part" + i, 1).asPartition(card, 250).consuming("engines", i));
      }
    }
    return devices;
  }

  static Node flipNic(Node node) {
    Node.Builder changed = bare(node);
    node.counters().forEach(changed::counter);
    node.devices().stream().filter(device -> !device.equals(nic(0))).forEach(changed::device);
    return (node.devices().contains(nic(0)) ? changed : changed.device(nic(0))).build();
  }

  private static Device nic(int root) {
    return rooted("nic" + root, root)
        .withAttribute("type", "nic")
        .withCapacity("speed", root % 2 == 0 ? 400 : 100);
  }

  private static Device rooted(String name, int root) {
    return Device.of(name).withAttribute("pcieRoot", "r" + root);
  }

  private static Node.Builder bare(Node node) {
    Node.Builder bare =
        Node.builder(node.name())
            .allocatable(node.allocatable().without(Resource.GPU))
            .labels(node.labels())
            .ready(node.ready())
            .cordoned(node.cordoned())
            .unlimited(node.unlimited());
    node.gpus().forEach(bare::gpu);
    node.taints().forEach(bare::taint);
    return bare;
  }
}
