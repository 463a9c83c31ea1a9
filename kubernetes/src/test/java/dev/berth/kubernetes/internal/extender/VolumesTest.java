package dev.berth.kubernetes.internal.extender;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.kubernetes.internal.sync.Settings;
import dev.berth.kubernetes.internal.translate.Kind;
import dev.berth.kubernetes.internal.translate.Names;
import dev.berth.kubernetes.internal.wire.Json;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.TopologySpreadConstraint;
import io.fabric8.kubernetes.api.model.Volume;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

final class VolumesTest {
  private static final String HOST = "kubernetes.io/hostname";
  private static final String ZONE = "topology.kubernetes.io/zone";
  private static final String[] NODES = {"a1", "a2", "b1", "b2"};

  private final Rig rig = new Rig(Settings.Mode.EXTENDER, Set.of("berth"));

  @BeforeEach
  void twoZones() {
    Arrays.stream(Kind.values()).forEach(rig.loop.podEvents()::kindListed);
    rig.addNodes(8, NODES);
    for (String name : NODES) {
      rig.nodes.get(name).getMetadata().setLabels(Map.of(ZONE, name.substring(0, 1)));
      rig.loop.clusterEvents().nodeChanged(rig.nodes.get(name));
    }
    storageClass("local", "'provisioner':'kubernetes.io/no-provisioner'");
    storageClass("disk", "'provisioner':'disk.example'");
  }

  @AfterEach
  void noFaults() {
    rig.assertNoFaults();
  }

  private static JsonNode json(String text) {
    return Json.tree(text.replace('\'', '"'));
  }

  private void put(Kind kind, String name, String metadata, String rest) {
    rig.loop
        .clusterEvents()
        .objectChanged(
            kind.key("ml", name),
            json("{'metadata':{'name':'%s'%s},%s}".formatted(name, metadata, rest)));
    rig.settle();
  }

  private void storageClass(String name, String fields) {
    put(Kind.STORAGE_CLASS, name, "", "'volumeBindingMode':'WaitForFirstConsumer'," + fields);
  }

  private static String reach(String key, String value) {
    return "'nodeAffinity':{'required':{'nodeSelectorTerms':[{'matchExpressions':[{'key':'%s','operator':'In','values':['%s']}]}]}}"
        .formatted(key, value);
  }

  private void spare(String name, String size, String key, String value) {
    put(
        Kind.VOLUME,
        name,
        "",
        "'spec':{'storageClassName':'local','local':{},'accessModes':['ReadWriteOnce'],'capacity':{'storage':'%s'},%s},'status':{'phase':'Available'}"
            .formatted(size, reach(key, value)));
  }

  private void unbound(String name, String className, String size) {
    unbound(name, className, size, "");
  }

  private void unbound(String name, String className, String size, String metadata) {
    put(
        Kind.CLAIM,
        name,
        metadata,
        "'spec':{'storageClassName':'%s','accessModes':['ReadWriteOnce'],'resources':{'requests':{'storage':'%s'}}},'status':{'phase':'Pending'}"
            .formatted(className, size));
  }

  /** Makes a claim and its disk. The text is more of the disk's spec. */
  private void bound(String name, String mode, String spec) {
    put(
        Kind.VOLUME,
        name,
        "",
        "'spec':{'csi':{'driver':'disk.example'},'claimRef':{'namespace':'ml','name':'%s'}%s}"
            .formatted(name, spec.isEmpty() ? "" : "," + spec));
    put(
        Kind.CLAIM,
        name,
        ",'annotations':{'pv.kubernetes.io/bind-completed':'yes'}",
        "'spec':{'volumeName':'%s','accessModes':['%s']},'status':{'phase':'Bound'}"
            .formatted(name, mode));
  }

  private void bound(String name, String spec) {
    bound(name, "ReadWriteOnce", spec);
  }

  private void limit(int slots, String... nodes) {
    for (String node : nodes) {
      put(
          Kind.CSI_NODE,
          node,
          "",
          "'spec':{'drivers':[{'name':'disk.example','topologyKeys':['%s'],'allocatable':{'count':%d}}]}"
              .formatted(ZONE, slots));
    }
  }

  private static Pod mounting(Pod pod, String... claims) {
    for (String claim : claims) {
      pod.getSpec()
          .getVolumes()
          .add(
              Json.as(
                  json(
                      "{'name':'%s','persistentVolumeClaim':{'claimName':'%<s'}}".formatted(claim)),
                  Volume.class));
    }
    return pod;
  }

  private static Pod urgent(Pod pod) {
    pod.getSpec().setPriority(100);
    return pod;
  }

  private static Pod on(String node, Pod pod) {
    pod.getSpec().setNodeName(node);
    return pod;
  }

  private static Pod keptTo(String node, Pod pod) {
    pod.getSpec().setNodeSelector(Map.of(HOST, node));
    return pod;
  }

  private void fill() {
    Arrays.stream(NODES).forEach(node -> rig.show(on(node, rig.pod("low-" + node, 8))));
  }

  private List<String> evicted() {
    return rig.pods.keySet().stream()
        .filter(pod -> !rig.callsTo(pod + "/eviction").isEmpty())
        .toList();
  }

  /** The planned node, or empty text. */
  private String node(String pod) {
    return Json.tree(rig.get("/explain?pod=ml/" + pod)).path("node").asString("");
  }

  private List<String> nodes(String... pods) {
    return Arrays.stream(pods).map(this::node).toList();
  }

  private boolean needsScheduler(String pod) {
    return rig.loop.state().pod(Names.ofPod(rig.pods.get(pod))).orElseThrow().needsScheduler();
  }

  @Test
  void boundVolume_evictsOnlyWhereItIs() {
    fill();
    bound("data", reach(HOST, "b1"));
    rig.show(urgent(mounting(rig.pod("p", 8), "data")));
    assertThat(evicted()).containsExactly("low-b1");
    rig.delete("low-b1");
    assertThat(needsScheduler("p")).isFalse();
    assertThat(rig.schedule("p")).isEqualTo("b1");
  }

  @ParameterizedTest
  @CsvSource({"topology.kubernetes.io/zone, b", "failure-domain.beta.kubernetes.io/zone, c__b"})
  void zoneLabel_keepsThePodToTheZone(String key, String value) {
    bound("data", "");
    put(
        Kind.VOLUME,
        "data",
        ",'labels':{'%s':'%s'}".formatted(key, value),
        "'spec':{'gcePersistentDisk':{}}");
    rig.show(mounting(rig.pod("p", 1), "data"));
    assertThat(node("p")).startsWith("b");
    assertThat(needsScheduler("p")).isTrue();
  }

  @Test
  void volume_doesNotNarrowTheDomainsOfASpread() {
    Pod first = on("a1", rig.pod("first", 1));
    first.getMetadata().setLabels(Map.of("app", "db"));
    bound("data", reach(ZONE, "a"));
    Pod second = mounting(rig.pod("second", 1), "data");
    second.getMetadata().setLabels(Map.of("app", "db"));
    second
        .getSpec()
        .getTopologySpreadConstraints()
        .add(
            Json.as(
                json(
                    "{'maxSkew':1,'topologyKey':'%s','labelSelector':{'matchLabels':{'app':'db'}}}"
                        .formatted(ZONE)),
                TopologySpreadConstraint.class));
    rig.show(first, second);
    assertThat(rig.state("second")).isEqualTo("waiting");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "||does not exist",
        ",'deletionTimestamp':'2026-01-01T00:00:00Z'|'spec':{'storageClassName':'disk'},'status':{'phase':'Pending'}|is being deleted",
        "|'spec':{'volumeName':'gone'},'status':{'phase':'Lost'}|has lost its volume",
        "|'spec':{'storageClassName':'immediate'},'status':{'phase':'Pending'}|is not bound yet"
      })
  void unusableClaim_holdsTheWholeGangBackUntilItIsReady(
      String metadata, String rest, String problem) {
    fill();
    if (rest != null) {
      put(Kind.CLAIM, "late", Objects.requireNonNullElse(metadata, ""), rest);
    }
    // No minimum is stated, so leaving the head out would let the worker start.
    rig.show(
        urgent(mounting(rig.pod("head", 8, "gang", "train"), "late")),
        urgent(rig.pod("worker", 8, "gang", "train")));
    rig.advance(10);
    assertThat(evicted()).isEmpty();
    assertThat(rig.filter("worker", NODES)).contains("waiting for a volume");
    assertThat(rig.events("worker")).anyMatch(event -> event.contains("claim \"late\" " + problem));
    assertThat(rig.get("/demand")).doesNotContain("worker");

    bound("late", reach(HOST, "b2"));
    assertThat(evicted()).hasSize(2).contains("low-b2");
    evicted().forEach(rig::delete);
    assertThat(rig.schedule("head")).isEqualTo("b2");
  }

  @Test
  void unusableClaim_ofAnExtraLetsTheMinimumStart() {
    rig.show(mounting(rig.member("extra", 1, 1), "late"), rig.member("worker", 1, 1));
    assertThat(List.of(rig.state("extra"), rig.state("worker")))
        .containsExactly("waiting", "planned");
  }

  @Test
  void unlistedClaims_holdNobodyBack() {
    rig.restart();
    rig.show(mounting(rig.pod("p", 1), "unseen"));
    assertThat(rig.state("p")).isEqualTo("planned");
    assertThat(needsScheduler("p")).isTrue();
  }

  @Test
  void unboundClaim_followsAllowedTopologiesAndTheSelectedNode() {
    storageClass(
        "disk",
        "'provisioner':'disk.example','allowedTopologies':[{'matchLabelExpressions':[{'key':'%s','values':['b']}]}]"
            .formatted(ZONE));
    unbound("free", "disk", "1Gi");
    unbound("chosen", "disk", "1Gi", ",'annotations':{'volume.kubernetes.io/selected-node':'b2'}");
    rig.show(mounting(rig.pod("p", 1), "free"), mounting(rig.pod("q", 1), "chosen"));
    assertThat(nodes("p", "q")).containsExactly("b1", "b2");
    assertThat(needsScheduler("p")).isTrue();
  }

  @Test
  void storageCapacity_countsOnlyIfTheDriverAsks() {
    put(
        Kind.STORAGE_CAPACITY,
        "c",
        "",
        "'storageClassName':'disk','capacity':'15Gi','nodeTopology':{'matchLabels':{'%s':'b2'}}"
            .formatted(HOST));
    List.of("x", "y", "z").forEach(claim -> unbound(claim, "disk", "10Gi"));
    rig.show(mounting(rig.pod("x", 1), "x"));
    put(Kind.CSI_DRIVER, "disk.example", "", "'spec':{'storageCapacity':true}");
    rig.show(mounting(rig.pod("y", 1), "y"), mounting(rig.pod("z", 1), "z"));
    assertThat(nodes("x", "y", "z")).containsExactly("a1", "b2", "");
  }

  @ParameterizedTest
  @CsvSource({
    "kubernetes.io/hostname, b1, 1Gi",
    "topology.kubernetes.io/zone, b, 1Gi",
    "kubernetes.io/hostname, b1, 2Gi"
  })
  void members_doNotCountOnTheSameSpareVolume(String key, String value, String secondSize) {
    fill();
    spare("one", "2Gi", key, value);
    spare("too-small", "1Mi", HOST, "a1");
    unbound("x", "local", "1Gi");
    unbound("y", "local", secondSize);
    rig.show(
        urgent(mounting(rig.member("x", 4, 2), "x")), urgent(mounting(rig.member("y", 4, 2), "y")));
    rig.advance(5);
    assertThat(evicted()).isEmpty();

    spare("two", "2Gi", HOST, "a2");
    List<String> victims = evicted();
    victims.forEach(rig::delete);
    assertThat(nodes("x", "y"))
        .contains("a2")
        .anyMatch(node -> node.startsWith(value))
        .map(node -> "low-" + node)
        .containsExactlyInAnyOrderElementsOf(victims);
  }

  @Test
  void spareVolume_translatesNoWaitingPodAgain() {
    spare("far", "1Gi", HOST, "elsewhere");
    unbound("x", "local", "1Gi");
    rig.show(mounting(rig.pod("p", 1), "x"));
    // A translation would see this.
    rig.pods.get("p").getSpec().setNodeSelector(Map.of(HOST, "nowhere"));
    spare("near", "1Gi", HOST, "b1");
    assertThat(node("p")).isEqualTo("b1");
  }

  @Test
  void plan_outlastsTheBindingOfItsClaim() {
    spare("x", "1Gi", HOST, "b1");
    unbound("x", "local", "1Gi");
    rig.show(mounting(rig.pod("p", 1), "x"));
    assertThat(rig.filter("p", NODES)).isEqualTo("b1");
    bound("x", reach(HOST, "b1"));
    rig.status =
        call -> call.path().endsWith("binding") ? 409 : call.method().equals("GET") ? 404 : 200;
    assertThat(rig.bind("p", "b1")).isNotEmpty();
    assertThat(rig.callsTo("p/binding")).hasSize(1);

    // The next plan must not ask for a spare volume.
    rig.status = call -> 200;
    rig.advance(5);
    assertThat(rig.schedule("p")).isEqualTo("b1");
  }

  @ParameterizedTest
  @CsvSource({"local", "disk"})
  void sharedUnboundClaim_keepsItsPodsWithinOneVolumesReach(String className) {
    limit(10, NODES);
    spare("one", "1Gi", ZONE, "b");
    rig.show(on("a2", rig.pod("low", 8)));
    unbound("data", className, "1Gi");
    rig.show(mounting(rig.member("x", 8, 2), "data"), mounting(rig.member("y", 8, 2), "data"));
    assertThat(nodes("x", "y")).containsExactlyInAnyOrder("b1", "b2");
  }

  @Test
  void attachLimit_spreadsMembersAndEvictsForASlot() {
    limit(1, NODES);
    List.of("w", "x", "y", "z", "u").forEach(claim -> bound(claim, ""));
    rig.show(
        Stream.of("w", "x", "y", "z")
            .map(name -> mounting(rig.member(name, 1, 1), name))
            .toArray(Pod[]::new));
    assertThat(Stream.of("w", "x", "y", "z").map(rig::schedule)).containsExactlyInAnyOrder(NODES);
    rig.show(urgent(mounting(rig.pod("u", 1), "u")));
    assertThat(evicted()).hasSize(1);
  }

  @Test
  void attachLimit_countsASharedVolumeOnce() {
    limit(1, "a1");
    bound("shared", "");
    bound("own", "");
    rig.show(
        keptTo("a1", mounting(rig.member("x", 1, 2), "shared")),
        keptTo("a1", mounting(rig.member("y", 1, 2), "shared")));
    rig.show(keptTo("a1", mounting(rig.pod("other", 1), "own")));
    assertThat(nodes("x", "y", "other")).containsExactly("a1", "a1", "");
    rig.schedule("x");
    rig.schedule("y");
    rig.advance(70);
    assertThat(rig.loop.state().dispatcher().profile().filters()).isEmpty();
    rig.show(keptTo("a1", mounting(rig.pod("z", 1), "shared")));
    assertThat(nodes("z", "other")).containsExactly("a1", "");

    List.of("x", "y", "z").forEach(rig::delete);
    assertThat(node("other")).isEqualTo("a1");
  }

  @Test
  void attachment_withoutAPodTakesASlotUnlessItsPodHasJustLeft() {
    limit(1, "a1");
    bound("old", "");
    bound("new", "");
    rig.show(on("a1", mounting(rig.pod("before", 1), "old")));
    put(
        Kind.VOLUME_ATTACHMENT,
        "va",
        "",
        "'spec':{'attacher':'disk.example','nodeName':'a1','source':{'persistentVolumeName':'old'}}");
    rig.delete("before");
    rig.show(keptTo("a1", mounting(rig.pod("soon", 1), "new")));
    assertThat(node("soon")).isEqualTo("a1");
    rig.delete("soon");
    rig.advance(61);
    rig.show(keptTo("a1", mounting(rig.pod("later", 1), "new")));
    assertThat(node("later")).isEmpty();
  }

  @Test
  void readWriteOncePod_servesOnePodAndYieldsToPriority() {
    bound("data", "ReadWriteOncePod", "");
    rig.show(mounting(rig.pod("first", 1), "data"), mounting(rig.pod("second", 1), "data"));
    rig.schedule("first");
    rig.advance(5);
    assertThat(rig.events("second")).anyMatch(event -> event.contains("ReadWriteOncePod"));
    rig.show(urgent(mounting(rig.pod("urgent", 1), "data")));
    assertThat(evicted()).containsExactly("first");
    rig.delete("first");
    assertThat(List.of(rig.state("urgent"), rig.state("second")))
        .containsExactly("planned", "waiting");
  }

  @Test
  void ephemeralVolume_waitsForTheClaimThatIsMadeForThePod() {
    spare("one", "1Gi", HOST, "b2");
    Pod pod = rig.pod("p", 1);
    pod.getSpec()
        .getVolumes()
        .add(Json.as(json("{'name':'scratch','ephemeral':{}}"), Volume.class));
    rig.show(pod);
    unbound("p-scratch", "local", "1Gi", ",'ownerReferences':[{'uid':'an-earlier-pod'}]");
    assertThat(rig.get("/explain?pod=ml/p")).contains("was not made for this pod");
    unbound("p-scratch", "local", "1Gi", ",'ownerReferences':[{'uid':'uid-p'}]");
    assertThat(node("p")).isEqualTo("b2");
  }

  @Test
  void boundPod_keepsItsCardsWhateverBecomesOfItsClaim() {
    bound("data", "");
    rig.show(rig.pod("first", 2), mounting(rig.pod("p", 2), "data"));
    rig.schedule("p");
    rig.delete("first");
    JsonNode before = Json.tree(rig.get("/explain?pod=ml/p"));
    limit(1, NODES);
    rig.loop.clusterEvents().objectChanged(Kind.CLAIM.key("ml", "data"), null);
    rig.advance(5);
    JsonNode after = Json.tree(rig.get("/explain?pod=ml/p"));
    assertThat(after.path("state").asString()).isEqualTo("bound");
    assertThat(after.path("gpus")).isNotEmpty().isEqualTo(before.path("gpus"));
  }
}
