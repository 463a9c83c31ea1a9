package dev.berth.dump.internal;

import dev.berth.formats.InputException;
import dev.berth.kubernetes.internal.translate.Names;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import tools.jackson.databind.node.ObjectNode;

/** The objects of a manifest file. */
public final class Manifest {
  /** The UID of every pod of a manifest, which keeps it apart from a running pod of its name. */
  static final String UID = "new";

  private static final int MAX_PODS = 50_000;

  // Unlike a dump's, a manifest's objects all stay in memory, and each pod copies its template.
  private static final int MAX_VALUES = 250_000;
  private static final int MAX_POD_VALUES = 5_000_000;

  private final List<Workload> workloads = new ArrayList<>();

  /** Their pods are known only once their runtimes are, which may be in the dump. */
  private final List<Item> trainJobs = new ArrayList<>();

  private final List<Item> others = new ArrayList<>();
  private final List<Item> empty = new ArrayList<>();
  private long podCount;
  private int values;
  private long podValues;

  private Manifest() {}

  /**
   * Reads a file of one or more documents.
   *
   * @throws InputException if it cannot be used, makes no pod, or may make pods that are not known
   */
  public static Manifest read(Path file) {
    Manifest manifest = new Manifest();
    ItemReader.read(file, item -> about(item, () -> manifest.add(item)));
    if (manifest.workloads.isEmpty() && manifest.trainJobs.isEmpty()) {
      String found =
          Stream.concat(manifest.empty.stream(), manifest.others.stream())
              .map(item -> "makes no pod from its " + item.describe())
              .findFirst()
              .orElse("is empty");
      throw new InputException(
          file.toString(),
          0,
          "",
          found + "; give a Pod, or a workload such as a Job with at least one replica");
    }
    return manifest;
  }

  private static void about(Item item, Runnable step) {
    try {
      step.run();
    } catch (IllegalArgumentException e) {
      throw item.error("", String.valueOf(e.getMessage()));
    }
  }

  private void add(Item item) {
    values += item.values();
    if (values > MAX_VALUES) {
      throw item.error("", "the manifest is too large; the limit is " + MAX_VALUES + " values");
    }
    Optional<ObjectNode> owner = Owners.of(item);
    if (owner.isPresent()) {
      add(Workload.of(item, owner.get()));
      Owners.submitter(item).ifPresent(job -> add(Workload.of(item, job)));
    } else if (item.kind().equals("Pod") && item.group().isEmpty()) {
      add(Workload.ofPod(item));
    } else if (TrainJobs.is(item)) {
      trainJobs.add(item);
    } else {
      ManifestLint.checkMakesNoPods(item);
      others.add(item);
    }
    checkSize(item);
  }

  private void add(Workload workload) {
    Item item = workload.item();
    long count = Math.min(workload.podCount(), MAX_PODS + 1);
    if (count > 0) {
      workloads.add(workload);
    } else if (item.group().contains(".")) {
      // No schema is at hand, so this is how a misspelt field shows.
      throw item.error(
          "",
          "makes no pod from its "
              + item.describe()
              + "; check its replicas, and the names of its fields");
    } else {
      empty.add(item);
    }
    podCount += count;
    podValues += count * item.values();
    checkSize(item);
  }

  private void checkSize(Item item) {
    if (podCount + others.size() + empty.size() > MAX_PODS) {
      throw item.error(
          "", "the manifest makes too many pods and other objects; the limit is " + MAX_PODS);
    }
    if (podValues > MAX_POD_VALUES) {
      throw item.error(
          "", "the pods have over " + MAX_POD_VALUES + " values in all; ask about fewer replicas");
    }
  }

  /** Adds its objects to a catalog, and describes those that have no effect. */
  List<String> addTo(Catalog catalog) {
    List<String> passedOver = new ArrayList<>();
    empty.forEach(item -> passedOver.add(item.describe()));
    for (Item item : others) {
      if (!catalog.add(item)) {
        passedOver.add(item.describe());
      }
      ManifestLint.checkFields(item);
    }
    trainJobs.forEach(
        item -> about(item, () -> add(Workload.of(item, TrainJobs.jobSet(item, catalog)))));
    trainJobs.clear();
    workloads.forEach(workload -> about(workload.item(), () -> workload.addTo(catalog)));
    return passedOver;
  }

  /** Call after {@link #addTo}. */
  Map<Workload, List<Workload.NewPod>> pods(Catalog catalog) {
    Map<Workload, List<Workload.NewPod>> pods = new LinkedHashMap<>();
    Set<String> names = new HashSet<>();
    for (Workload workload : workloads) {
      Item item = workload.item();
      about(item, () -> pods.put(workload, workload.pods(catalog)));
      for (Workload.NewPod each : pods.getOrDefault(workload, List.of())) {
        if (!names.add(each.pod().name())) {
          throw item.error(
              "metadata.name",
              "makes pod "
                  + Names.withoutUid(each.pod().name())
                  + " a second time; use another name");
        }
      }
    }
    return pods;
  }
}
