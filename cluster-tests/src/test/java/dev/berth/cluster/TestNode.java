package dev.berth.cluster;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.NodeBuilder;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.Taint;
import io.fabric8.kubernetes.api.model.TaintBuilder;

/** A Node with no machine behind it: Ready, with 32 cores, 256 GiB and 110 pod slots. */
final class TestNode {
  static final String HOSTNAME = "kubernetes.io/hostname";
  static final String ZONE = "topology.kubernetes.io/zone";

  private final Node node;

  private TestNode(String name) {
    node =
        new NodeBuilder()
            .withNewMetadata()
            .withName(name)
            .addToLabels(HOSTNAME, name)
            .endMetadata()
            .withNewSpec()
            .endSpec()
            .withNewStatus()
            .addNewCondition()
            .withType("Ready")
            .withStatus("True")
            .endCondition()
            .endStatus()
            .build();
  }

  static TestNode node(String name) {
    return new TestNode(name).cpu("32").has("memory", "256Gi").has("pods", "110");
  }

  TestNode cpu(String amount) {
    return has("cpu", amount);
  }

  TestNode gpus(int count) {
    return has("nvidia.com/gpu", Integer.toString(count));
  }

  TestNode has(String resource, String amount) {
    node.getStatus().getCapacity().put(resource, new Quantity(amount));
    node.getStatus().getAllocatable().put(resource, new Quantity(amount));
    return this;
  }

  TestNode label(String key, String value) {
    node.getMetadata().getLabels().put(key, value);
    return this;
  }

  TestNode taint(String key, String value, String effect) {
    Taint taint = new TaintBuilder().withKey(key).withValue(value).withEffect(effect).build();
    node.getSpec().getTaints().add(taint);
    return this;
  }

  TestNode cordoned() {
    node.getSpec().setUnschedulable(true);
    return this;
  }

  Node build() {
    return node;
  }
}
