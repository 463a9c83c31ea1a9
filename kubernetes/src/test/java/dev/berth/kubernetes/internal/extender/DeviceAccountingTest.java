package dev.berth.kubernetes.internal.extender;

import static dev.berth.kubernetes.internal.extender.DeviceCluster.NIC;
import static dev.berth.kubernetes.internal.extender.DeviceCluster.asking;
import static dev.berth.kubernetes.internal.extender.DeviceCluster.cards;
import static dev.berth.kubernetes.internal.extender.DeviceCluster.sharing;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.formats.config.Policy;
import dev.berth.kubernetes.internal.sync.Settings;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodStatusBuilder;
import io.fabric8.kubernetes.api.model.Quantity;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each allocated device is counted once on its node, and in the queues that use it. */
final class DeviceAccountingTest {
  private final DeviceCluster cluster = new DeviceCluster(Settings.Mode.EXTENDER);
  private final Rig rig = cluster.rig;

  @AfterEach
  void nothingFailed() {
    rig.assertNoFaults();
  }

  @TempDir Path folder;

  private void limitRedToOneCard() throws IOException {
    rig.policy =
        Policy.read(
            Files.writeString(
                folder.resolve("p.yaml"), "queues: [{name: red, max: {gpu: 1}}, {name: default}]"));
    rig.restart();
  }

  private void allocated(String claim, String card, String forPod) {
    cluster.claim(claim, cards(1));
    cluster.allocate(claim, "a", card, forPod);
    cluster.watch(claim);
  }

  private void run(String pod, String... annotations) {
    cluster.show(pod, cards(1), annotations);
    cluster.schedule(pod);
  }

  private Pod servedByClaim(String scheduler) {
    Pod pod = rig.pod("other", 1);
    pod.getSpec().setSchedulerName(scheduler);
    pod.getSpec().setNodeName("a");
    pod.setStatus(
        new PodStatusBuilder()
            .withNewExtendedResourceClaimStatus()
            .withResourceClaimName("made")
            .addNewRequestMapping("main", "r", "nvidia.com/gpu")
            .endExtendedResourceClaimStatus()
            .build());
    return pod;
  }

  @ParameterizedTest
  @CsvSource({"default-scheduler, true", "default-scheduler, false", "berth, true", "berth, false"})
  void extendedResourceThatAClaimServes_takesOnlyThatClaimsCard(
      String scheduler, boolean claimFirst) {
    cluster.addNodes(2, "a");
    if (claimFirst) {
      allocated("made", "gpu-1", "other");
    }
    rig.show(servedByClaim(scheduler));
    if (!claimFirst) {
      allocated("made", "gpu-1", "other");
    }
    run("p");
    assertThat(cluster.devices("p")).containsExactly("a/gpu-0");
    rig.restart();
    rig.delete("p");
    cluster.clear("p");
    run("next");
    cluster.show("last", cards(1));
    cluster.assertWaits("last", "DEVICES_IN_USE");
  }

  @Test
  void extendedResourceWhoseClaimIsNotKnown_stillTakesACard() {
    cluster.addNodes(1, "a");
    rig.show(servedByClaim("default-scheduler"));
    cluster.show("p", cards(1));
    cluster.assertWaits("p", "DEVICES_IN_USE");
  }

  @Test
  void podThatFollowsAnAllocation_waitsUnderItsQueuesMaximum() throws IOException {
    cluster.addNodes(2, "a");
    limitRedToOneCard();
    run("first", "queue", "red");
    rig.show(sharing(rig.pod("p", 0, "queue", "red"), "ready"));
    allocated("ready", "gpu-1", "p");
    cluster.assertWaits("p", "QUEUE_LIMIT");
    rig.delete("first");
    assertThat(cluster.schedule("p")).isEqualTo("a");
    cluster.clear("first");
    cluster.show("next", cards(1), "queue", "red");
    cluster.assertWaits("next", "QUEUE_LIMIT", "used 1,");
  }

  @Test
  void followerThatIsPlanned_keepsItsPartOfTheMaximum() throws IOException {
    cluster.addNodes(2, "a");
    limitRedToOneCard();
    rig.show(sharing(rig.pod("p", 0, "queue", "red"), "ready"));
    allocated("ready", "gpu-1", "p");
    cluster.show("next", cards(1), "queue", "red");
    cluster.assertWaits("next", "QUEUE_LIMIT");
  }

  @Test
  void elasticGangThatFollows_doesNotStartWithoutTheMemberThatIsCharged() throws IOException {
    cluster.addNodes(2, "a");
    limitRedToOneCard();
    run("first", "queue", "red");
    List<String> members = List.of("m0", "m1", "m2");
    members.forEach(
        name ->
            rig.show(
                sharing(
                    rig.pod(name, 0, "queue", "red", "gang", "g", "min-member", "1"), "ready")));
    allocated("ready", "gpu-1", "m0");
    members.forEach(name -> cluster.assertWaits(name, "QUEUE_LIMIT"));
    rig.delete("first");
    assertThat(members).map(cluster::schedule).containsOnly("a");
  }

  @Test
  void sharedClaim_countsOnceInEachQueueThatUsesIt() throws IOException {
    cluster.addNodes(2, "a");
    limitRedToOneCard();
    cluster.claim("common", cards(1));
    rig.show(sharing(rig.pod("holder", 0), "common"));
    cluster.schedule("holder");
    run("own", "queue", "red");
    Stream.of("x", "y")
        .forEach(name -> rig.show(sharing(rig.pod(name, 0, "queue", "red"), "common")));
    cluster.assertWaits("x", "QUEUE_LIMIT");
    cluster.assertWaits("y", "QUEUE_LIMIT");
    rig.delete("own");
    cluster.clear("own");
    cluster.schedule("x");
    cluster.schedule("y");
    cluster.show("next", cards(1), "queue", "red");
    for (Runnable step :
        List.<Runnable>of(
            () -> {}, rig::restart, () -> rig.delete("x"), () -> rig.delete("holder"))) {
      step.run();
      cluster.assertWaits("next", "QUEUE_LIMIT", "used 1,");
    }
  }

  @Test
  void claimWithoutAPod_takesNoPodSlot() {
    cluster.addNodes(2, "a");
    rig.nodes.get("a").getStatus().getAllocatable().put("pods", new Quantity("1"));
    rig.restart();
    allocated("ready", "gpu-1", "p");
    rig.show(sharing(rig.pod("p", 0), "ready"));
    assertThat(cluster.schedule("p")).isEqualTo("a");
  }

  private void sliceInTwo(String node) {
    rig.nodes.get(node).getMetadata().setLabels(Map.of("nvidia.com/gpu.replicas", "2"));
    rig.restart();
  }

  @Test
  void boundPodWithoutARecord_takesItsTimeSliceBesideItsClaim() {
    cluster.slice(NIC, "a", "{name: x}");
    rig.addNodes(2, "a");
    sliceInTwo("a");
    Pod pod = cluster.claiming(rig.pod("old", 1), asking(NIC, "count: 1"));
    pod.getSpec().setNodeName("a");
    cluster.store(
        "old",
        claim ->
            claim
                .withObject("/status/allocation/devices")
                .putArray("results")
                .addObject()
                .put("request", "r")
                .put("driver", NIC)
                .put("pool", "a")
                .put("device", "x"));
    cluster.watch("old");
    rig.show(pod, rig.pod("second", 1), rig.pod("third", 1));
    assertThat(cluster.schedule("second")).isEqualTo("a");
    cluster.assertWaits("third", "gpu");
    cluster.show("nic", asking(NIC, "count: 1"));
    cluster.assertWaits("nic", "DEVICES_IN_USE");
  }

  @Test
  void podGetsATimeSlice_ifAWholeCardIsOverItsQueuesMaximum() throws IOException {
    rig.addNodes(4, "sliced", "whole");
    sliceInTwo("sliced");
    limitRedToOneCard();
    Pod first = rig.pod("first", 1, "queue", "red");
    first.getSpec().setNodeSelector(Map.of("nvidia.com/gpu.replicas", "2"));
    rig.show(first);
    cluster.schedule("first");
    rig.show(rig.pod("second", 1, "queue", "red"));
    assertThat(cluster.schedule("second")).isEqualTo("sliced");
  }
}
