package dev.berth.kubernetes.internal.volume;

import dev.berth.core.model.Selector;
import dev.berth.kubernetes.internal.translate.Kind;
import dev.berth.kubernetes.internal.translate.ObjectKey;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import tools.jackson.databind.JsonNode;

/**
 * What scheduling reads of a PersistentVolume.
 *
 * @param driver the CSI driver that attaches it, or empty text
 * @param modelled whether kube-scheduler has no rule for it beyond those here
 * @param claim the claim that it is bound to or kept for
 * @param spare whether any claim that it suits may take it
 */
record PersistentVolume(
    String name,
    String className,
    long bytes,
    Set<String> accessModes,
    String volumeMode,
    Map<String, String> labels,
    List<Selector> reach,
    String driver,
    boolean modelled,
    Optional<ObjectKey> claim,
    boolean spare) {
  private static final List<String> MODELLED = List.of("csi", "local", "hostPath", "nfs");

  /** An in-tree disk, whose attachments count against the driver that has replaced it. */
  private record InTree(String source, String provisioner, String driver) {}

  private static final List<InTree> IN_TREE =
      List.of(
          new InTree("awsElasticBlockStore", "kubernetes.io/aws-ebs", "ebs.csi.aws.com"),
          new InTree("gcePersistentDisk", "kubernetes.io/gce-pd", "pd.csi.storage.gke.io"),
          new InTree("azureDisk", "kubernetes.io/azure-disk", "disk.csi.azure.com"),
          new InTree("cinder", "kubernetes.io/cinder", "cinder.csi.openstack.org"),
          new InTree("portworxVolume", "kubernetes.io/portworx-volume", "pxd.portworx.com"));

  static PersistentVolume of(JsonNode volume) {
    JsonNode spec = volume.path("spec");
    Map<String, String> labels = new HashMap<>();
    volume
        .at("/metadata/labels")
        .properties()
        .forEach(label -> labels.put(label.getKey(), label.getValue().asString("")));
    JsonNode claim = spec.path("claimRef");
    return new PersistentVolume(
        volume.at("/metadata/name").asString(""),
        Terms.className(volume),
        Terms.bytes(spec.at("/capacity/storage")),
        Set.copyOf(Terms.texts(spec.path("accessModes"))),
        spec.path("volumeMode").asString("Filesystem"),
        labels,
        Terms.ofNodeAffinity(spec.path("nodeAffinity")),
        IN_TREE.stream()
            .filter(disk -> spec.has(disk.source))
            .map(InTree::driver)
            .findFirst()
            .orElse(spec.at("/csi/driver").asString("")),
        MODELLED.stream().anyMatch(spec::has),
        claim.isObject()
            ? Optional.of(
                Kind.CLAIM.key(
                    claim.path("namespace").asString(""), claim.path("name").asString("")))
            : Optional.empty(),
        !claim.isObject()
            && !volume.path("metadata").hasNonNull("deletionTimestamp")
            // A manifest's volume has no phase yet.
            && volume.at("/status/phase").asString("Available").equals("Available"));
  }

  static String driverOf(String provisioner) {
    return IN_TREE.stream()
        .filter(disk -> disk.provisioner.equals(provisioner))
        .map(InTree::driver)
        .findFirst()
        .orElse(provisioner);
  }
}
