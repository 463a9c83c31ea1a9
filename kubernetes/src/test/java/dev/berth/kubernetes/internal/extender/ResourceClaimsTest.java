package dev.berth.kubernetes.internal.extender;

import static dev.berth.kubernetes.internal.extender.DeviceCluster.NIC;
import static dev.berth.kubernetes.internal.extender.DeviceCluster.asking;
import static dev.berth.kubernetes.internal.extender.DeviceCluster.cards;
import static dev.berth.kubernetes.internal.extender.DeviceCluster.sharing;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.formats.config.Policy;
import dev.berth.kubernetes.internal.sync.Settings;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

final class ResourceClaimsTest {
  private final DeviceCluster cluster = new DeviceCluster(Settings.Mode.EXTENDER);
  private final Rig rig = cluster.rig;

  @AfterEach
  void nothingFailed() {
    rig.assertNoFaults();
  }

  private void showUrgent(String name, String devices) {
    Pod pod = cluster.claiming(rig.pod(name, 0), devices);
    pod.getSpec().setPriority(100);
    rig.show(pod);
  }

  private List<String> evicted() {
    return rig.callsTo("eviction").stream().map(call -> call.path().split("/", -1)[5]).toList();
  }

  @Test
  void claim_getsItsFinalizerAndThenItsStatus_beforeTheBinding() {
    cluster.addNodes(2, "a");
    cluster.show("p", cards(2));
    rig.calls.clear();
    cluster.schedule("p");
    assertThat(
            rig.calls.stream()
                .filter(call -> !call.method().equals("GET"))
                .map(call -> call.path().replaceFirst(".*/ml/", "")))
        .containsSubsequence("resourceclaims/p", "resourceclaims/p/status", "pods/p/binding");
    assertThat(cluster.devices("p")).containsExactlyInAnyOrder("a/gpu-0", "a/gpu-1");
    assertThat(cluster.reservedFor("p")).containsExactly("p");
    assertThat(rig.cards("p")).isEqualTo("0,1");
    rig.restart();
    cluster.show("next", cards(1));
    cluster.assertWaits("next", "DEVICES_IN_USE");
  }

  @Test
  void directBinding_writesClaimsToo() {
    DeviceCluster direct = new DeviceCluster(Settings.Mode.DIRECT_BINDING);
    direct.addNodes(2, "a");
    direct.rig.status =
        call -> {
          if (call.path().endsWith("/binding")) {
            assertThat(direct.reservedFor("m1")).containsExactly("m1");
            direct
                .rig
                .loop
                .podEvents()
                .podChanged(
                    new PodBuilder(direct.rig.pods.get("m1"))
                        .editSpec()
                        .withNodeName("a")
                        .endSpec()
                        .build());
          }
          return 200;
        };
    Stream.of("m0", "m1")
        .forEach(name -> direct.rig.show(direct.claiming(direct.rig.member(name, 0, 2), cards(1))));
    assertThat(direct.rig.filter("m0", "a")).isEqualTo("a");
    assertThat(direct.rig.callsTo("m1/binding")).hasSize(1);
    assertThat(direct.devices("m1")).hasSize(1);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      claim    | ResourceClaim "absent" does not exist
      template | ResourceClaimTemplate "template" does not exist
      class    | DeviceClass "absent" does not exist
      """)
  void missingObject_keepsTheGangWaiting_andEvictsNobody(String missing, String why) {
    cluster.addNodes(1, "a");
    cluster.show("low", cards(1));
    cluster.schedule("low");
    Pod whole = cluster.claiming(rig.member("m0", 0, 2), cards(1));
    Pod lacking = cluster.claiming(rig.member("m1", 0, 2), asking("absent", "count: 1"));
    if (missing.equals("claim")) {
      sharing(lacking, "absent");
    } else if (missing.equals("template")) {
      lacking.setStatus(null);
    }
    Stream.of(whole, lacking).forEach(pod -> pod.getSpec().setPriority(100));
    rig.show(whole, lacking);
    cluster.assertWaits("m0", "DEVICE_CLAIM", why);
    assertThat(rig.filter("m0", "a"))
        .isEqualTo("waiting for a resource claim of the pod or its gang");
    assertThat(evicted()).isEmpty();
  }

  @Test
  void classAndSlicesThatComeLater_letThePodStart() {
    rig.addNodes(0, "a");
    cluster.show("p", asking("late", "count: 1"));
    cluster.deviceClass("late", "true");
    cluster.assertWaits("p", "NO_SUCH_DEVICES");
    cluster.cards("a", 1);
    cluster.schedule("p");
    assertThat(rig.cards("p")).isEqualTo("0");
  }

  @Test
  void deviceThatSomebodyElseAllocated_isTaken_evenFromAPlan() {
    cluster.addNodes(2, "a");
    cluster.show("p", cards(1));
    cluster.claim("other", cards(1));
    String planned =
        rig.loop
            .state()
            .dispatcher()
            .placement("ml/p#uid-p")
            .orElseThrow()
            .devices()
            .get(0)
            .device()
            .name();
    cluster.allocate("other", "a", planned.replaceFirst(".*/", ""), "unseen");
    cluster.watch("other");
    cluster.schedule("p");
    assertThat(cluster.devices("p"))
        .hasSize(1)
        .doesNotContainAnyElementsOf(cluster.devices("other"));
  }

  @Test
  void victimsDevices_areFreeOnlyOnceCleared_andStayReservedMeanwhile() {
    cluster.addNodes(1, "a", "b");
    for (String name : List.of("x", "y")) {
      cluster.show(name, cards(1));
      cluster.schedule(name);
    }
    showUrgent("urgent", cards(1));
    String victim = evicted().get(0);
    rig.terminate(victim);
    rig.delete(victim);
    rig.show(sharing(rig.pod("replacement", 0), victim));
    rig.advance(20);
    cluster.assertWaits("urgent", "WAITING_FOR_VICTIMS");
    cluster.assertWaits("replacement", "is being released");
    List<String> card = cluster.devices(victim);
    cluster.clear(victim);
    cluster.schedule("urgent");
    assertThat(cluster.devices("urgent")).isEqualTo(card);
    assertThat(evicted()).containsExactly(victim);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      tenant | cells: {fromNodes: {}, virtualClusters: {red: {virtualCells: [{cellType: 2xH100, cellNumber: 1}]}}}
      queue  | queues: [{name: red, guaranteed: {gpu: 2}}, {name: default}]
      """)
  void guarantee_takesBackClaimedCards_fromOneBorrowerOnly(
      String key, String policy, @TempDir Path folder) throws IOException {
    cluster.addNodes(2, "a", "b");
    rig.policy = Policy.read(Files.writeString(folder.resolve("p.yaml"), policy));
    rig.restart();
    for (String name : List.of("x", "y")) {
      cluster.show(name, cards(2));
      cluster.schedule(name);
    }
    cluster.show("owner", cards(2), key, "red");
    String victim = evicted().get(0);
    rig.terminate(victim);
    rig.delete(victim);
    rig.advance(5);
    cluster.assertWaits("owner", "WAITING_FOR_VICTIMS");
    cluster.clear(victim);
    cluster.schedule("owner");
    assertThat(evicted()).containsExactly(victim);
  }

  @Test
  void claimThatIsNeverCleared_isGivenUpOn() {
    cluster.addNodes(1, "a", "b");
    for (String name : List.of("x", "y")) {
      cluster.show(name, cards(1));
      cluster.schedule(name);
    }
    showUrgent("urgent", cards(1));
    rig.delete(evicted().get(0));
    rig.advance(75);
    assertThat(evicted()).containsExactlyInAnyOrder("x", "y");
  }

  @Test
  void refusedBinding_takesTheAllocationBack() {
    cluster.addNodes(1, "a");
    cluster.show("p", cards(1));
    rig.status = call -> call.path().endsWith("/binding") ? 403 : 404;
    assertThat(rig.bind("p", rig.filter("p", "a"))).contains("403");
    assertThat(cluster.status("p")).isEmpty();
    rig.status = call -> 200;
    cluster.schedule("p");
    assertThat(cluster.devices("p")).containsExactly("a/gpu-0");
  }

  @Test
  void bindingWithoutAnAnswer_keepsTheAllocation() {
    cluster.addNodes(1, "a");
    cluster.show("p", cards(1));
    rig.status = call -> 0;
    assertThat(rig.bind("p", rig.filter("p", "a"))).isNotEmpty();
    rig.advance(20);
    assertThat(cluster.devices("p")).containsExactly("a/gpu-0");
  }

  @Test
  void conflict_isRetried() {
    cluster.addNodes(1, "a");
    cluster.show("p", cards(1));
    cluster.beforeWrite =
        call -> {
          cluster.store("p", claim -> {});
          cluster.beforeWrite = later -> {};
        };
    cluster.schedule("p");
    assertThat(cluster.reservedFor("p")).containsExactly("p");
  }

  @Test
  void allocationByTheStockPlugin_isFollowed_evenAheadOfTheWatch() {
    cluster.addNodes(1, "a", "b");
    cluster.show("p", cards(1));
    String planned = rig.filter("p", "a", "b");
    String other = planned.equals("a") ? "b" : "a";
    cluster.allocate("p", other, "gpu-0", "p");
    assertThat(rig.bind("p", planned)).contains("somebody else");
    assertThat(cluster.schedule("p")).isEqualTo(other);
    cluster.show("next", cards(1));
    assertThat(cluster.schedule("next")).isEqualTo(planned);
  }

  @Test
  void allocationOfADeviceInUse_isNotFollowed_butReleased() {
    cluster.addNodes(2, "a");
    cluster.show("first", cards(1));
    cluster.schedule("first");
    cluster.show("p", cards(1));
    cluster.allocate("p", "a", "gpu-" + rig.cards("first"), "p");
    cluster.watch("p");
    cluster.assertWaits("p", "which another claim has too");
    rig.advance(11);
    cluster.watch("p");
    cluster.schedule("p");
    assertThat(cluster.devices("p"))
        .hasSize(1)
        .doesNotContainAnyElementsOf(cluster.devices("first"));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void gangWithSomeClaimsWritten_isFinishedByTheNextLeader_orReleased(boolean hasRoom) {
    cluster.addNodes(hasRoom ? 2 : 1, "a");
    Stream.of("m0", "m1")
        .forEach(name -> rig.show(cluster.claiming(rig.member(name, 0, 2), cards(1))));
    cluster.allocate("m0", "a", "gpu-0", "m0");
    cluster.watch("m0");
    rig.restart();
    rig.advance(11);
    if (hasRoom) {
      cluster.schedule("m1");
      cluster.schedule("m0");
    }
    assertThat(cluster.devices("m0")).isEqualTo(hasRoom ? List.of("a/gpu-0") : List.of());
    assertThat(cluster.devices("m1")).isEqualTo(hasRoom ? List.of("a/gpu-1") : List.of());
  }

  @Test
  void sharedClaim_putsAGangOnOneNode_whicheverMemberIsBoundFirst() {
    cluster.addNodes(2, "a", "b");
    cluster.claim("common", cards(1));
    Stream.of("m2", "m0", "m1")
        .forEach(name -> rig.show(sharing(rig.member(name, 0, 3), "common")));
    assertThat(Stream.of("m1", "m2", "m0").map(cluster::schedule).distinct()).hasSize(1);
    assertThat(cluster.reservedFor("common")).containsExactly("m1", "m2", "m0");
    cluster.show("two", cards(2));
    cluster.schedule("two");
    cluster.show("one", cards(1));
    cluster.schedule("one");
    rig.delete("m2");
    cluster.show("none", cards(1));
    cluster.assertWaits("none", "DEVICES_IN_USE");
  }

  @Test
  void gangsThatShareTwoClaims_doNotWaitForEachOther() {
    cluster.addNodes(2, "a", "b");
    Stream.of("left", "right").forEach(claim -> cluster.claim(claim, cards(1)));
    rig.show(sharing(rig.pod("g0", 0, "gang", "g", "min-member", "2"), "left"));
    rig.show(sharing(rig.pod("h0", 0, "gang", "h", "min-member", "2"), "right"));
    rig.show(sharing(rig.pod("g1", 0, "gang", "g", "min-member", "2"), "right"));
    rig.show(sharing(rig.pod("h1", 0, "gang", "h", "min-member", "2"), "left"));
    Stream.of("g0", "g1", "h0", "h1").forEach(cluster::schedule);
    assertThat(cluster.reservedFor("left")).containsExactly("g0", "h1");
  }

  @Test
  void podThatFindsNoRoom_doesNotKeepASharedClaimFromTheOthers() {
    cluster.addNodes(1, "a");
    cluster.claim("common", cards(1));
    rig.show(sharing(rig.pod("huge", 64), "common"), sharing(rig.pod("small", 0), "common"));
    cluster.assertWaits("small", "the turn of ml/huge");
    rig.advance(10);
    assertThat(cluster.schedule("small")).isEqualTo("a");
  }

  @Test
  void planWhoseDeviceHasGone_isNotWritten() {
    cluster.slice(NIC, "a", "{name: x}");
    rig.addNodes(0, "a");
    cluster.show("p", asking(NIC, "count: 1"));
    assertThat(rig.filter("p", "a")).isEqualTo("a");
    cluster.slice(NIC, "a", "{name: y}");
    assertThat(rig.bind("p", "a")).contains("has since gone");
    cluster.schedule("p");
    assertThat(cluster.devices("p")).containsExactly("a/y");
  }

  @Test
  void claimsDevices_stayTakenWhenItsNodeRegistersAgain() {
    cluster.addNodes(1, "a");
    cluster.claim("other", cards(1));
    cluster.allocate("other", "a", "gpu-0", "unseen");
    cluster.watch("other");
    rig.advance(75);
    rig.loop.clusterEvents().nodeDeleted(rig.nodes.get("a"));
    rig.addNodes(0, "a");
    cluster.show("p", cards(1));
    cluster.assertWaits("p", "DEVICES_IN_USE");
  }
}
