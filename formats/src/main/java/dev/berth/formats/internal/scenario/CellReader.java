package dev.berth.formats.internal.scenario;

import static java.util.Objects.requireNonNull;

import dev.berth.core.internal.text.Spelling;
import dev.berth.core.model.Node;
import dev.berth.core.model.Resources;
import dev.berth.formats.internal.tree.Documents;
import dev.berth.formats.internal.tree.Value;
import dev.berth.topology.CardLayout;
import dev.berth.topology.CellConfig;
import dev.berth.topology.CellConfigException;
import dev.berth.topology.HeldCells;
import dev.berth.topology.PhysicalCell;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads one HiveD configuration. It reads on past each fault, and reports them all at the end. */
public final class CellReader {
  private static final List<String> TOP_KEYS =
      List.of(
          "version",
          "physicalCluster",
          "virtualClusters",
          "kubeApiServerAddress",
          "kubeConfigFilePath",
          "webServerAddress",
          "forcePodBindThreshold",
          "waitingPodSchedulingBlockMilliSec");
  private static final Map<String, String> RENAMED =
      Map.of("reservedCells", "pinnedCells", "reservationId", "pinnedCellId");

  /** A mapping's values by the key that was meant, so that one typo causes no further faults. */
  private record Fields(Value mapping, Map<String, Value> meant) {
    Value get(String key) {
      Value value = meant.get(key);
      return value != null ? value : mapping.get(key);
    }
  }

  private final CellConfig.Builder config = CellConfig.builder();
  private final CellFaults faults;

  private CellReader(Value root) {
    Versions.check(root);
    faults = new CellFaults(root);
  }

  public static CellConfig read(Path file) {
    return read(Documents.read(file));
  }

  static CellConfig read(Value root) {
    CellReader reader = new CellReader(root);
    reader.fields(root, TOP_KEYS).ifPresent(reader::readParts);
    return reader.finish();
  }

  /**
   * Reads a configuration whose hardware is these nodes, grouped by the labels of the levels.
   *
   * @param held null to refuse nodes that lack what the quotas need, and otherwise the cells in use
   */
  static CellConfig fromNodes(
      Value root,
      Collection<Node> nodes,
      List<String> levels,
      @Nullable Collection<HeldCells> held) {
    CellReader reader = new CellReader(root);
    Fields top =
        reader
            .fields(root, List.of("version", "fromNodes", "physicalCluster", "virtualClusters"))
            .orElseThrow();
    reader.readParts(top);
    Map<String, CardLayout> layouts = reader.layouts(top.get("fromNodes"), nodes, held == null);
    Function<Node, CardLayout> layoutOf =
        node -> layouts.getOrDefault(asInTypes(node.gpus().get(0).model()), CardLayout.flat(node));
    if (held != null) {
      reader.config.nodesWithStandIns(nodes, levels, layoutOf, held);
      return reader.finish();
    }
    reader.config.nodes(nodes, levels, layoutOf);
    if (nodes.stream().allMatch(node -> node.gpus().isEmpty()) && !reader.builds()) {
      reader.faults.add(
          top.get("fromNodes")
              .error("no node with cards is known; add the nodes before the policy is applied"));
    }
    return reader.finish();
  }

  /** A stand-in has its model from the name of a type. */
  private static String asInTypes(String model) {
    return model.replace('.', '_');
  }

  private boolean builds() {
    try {
      config.build();
      return true;
    } catch (CellConfigException refusal) {
      return false;
    }
  }

  private CellConfig finish() {
    CellConfig built = null;
    try {
      built = config.build();
    } catch (CellConfigException refusal) {
      faults.add(refusal);
    }
    faults.throwIfAny();
    return requireNonNull(built);
  }

  private void readParts(Fields top) {
    fields(
            top.get("physicalCluster"),
            List.of("skuTypes", "gpuTypes", "cellTypes", "physicalCells"))
        .ifPresent(this::readHardware);
    forEachEntry(top.get("virtualClusters"), this::readTenant);
  }

  private void readHardware(Fields cluster) {
    if (cluster.get("gpuTypes").present() && cluster.get("skuTypes").present()) {
      faults.add(cluster.get("gpuTypes").error("is the old name of skuTypes; keep only one"));
    }
    for (String key : List.of("gpuTypes", "skuTypes")) {
      forEachEntry(cluster.get(key), this::readSku);
    }
    forEachEntry(cluster.get("cellTypes"), this::readType);
    items(cluster.get("physicalCells")).forEach(cell -> config.cell(cell(cell)));
  }

  private void readSku(String cardType, Value sku) {
    Resources perCard = Resources.none();
    for (String key : faults.or(Set.<String>of(), sku::keys)) {
      perCard = perCard.plus(faults.or(Resources.none(), () -> Amounts.one(sku, key)));
    }
    config.sku(cardType, perCard);
  }

  private void readType(String name, Value entry) {
    Optional<Fields> type =
        fields(entry, List.of("childCellType", "childCellNumber", "isNodeLevel"));
    String child = type.map(f -> name(f.get("childCellType"))).orElse("");
    int count = type.map(f -> number(f.get("childCellNumber"))).orElse(0);
    if (type.isPresent() && faults.or(true, () -> type.get().get("isNodeLevel").flagOr(false))) {
      config.nodeType(name, child, count);
    } else {
      config.cellType(name, child, count);
    }
  }

  private PhysicalCell cell(Value entry) {
    return fields(entry, List.of("cellType", "cellAddress", "pinnedCellId", "cellChildren"))
        .map(this::cell)
        .orElse(PhysicalCell.of());
  }

  private PhysicalCell cell(Fields fields) {
    PhysicalCell cell =
        PhysicalCell.of()
            .withChildren(items(fields.get("cellChildren")).stream().map(this::cell).toList());
    cell = optionalName(fields.get("cellType")).map(cell::withType).orElse(cell);
    cell = optionalName(fields.get("cellAddress")).map(cell::withAddress).orElse(cell);
    return optionalName(fields.get("pinnedCellId")).map(cell::withPinnedId).orElse(cell);
  }

  private void readTenant(String tenant, Value entry) {
    config.tenant(tenant);
    Optional<Fields> owned = fields(entry, List.of("virtualCells", "pinnedCells"));
    if (owned.isEmpty()) {
      return;
    }
    // An unreadable entry is added too, so that later ones keep their indices in messages.
    for (Value item : items(owned.get().get("virtualCells"))) {
      Optional<Fields> quota = fields(item, List.of("cellType", "cellNumber"));
      config.quota(
          tenant,
          quota.map(f -> faults.or("", f.get("cellType")::text)).orElse(""),
          quota.map(f -> number(f.get("cellNumber"))).orElse(0));
    }
    for (Value item : items(owned.get().get("pinnedCells"))) {
      config.pin(
          tenant,
          fields(item, List.of("pinnedCellId")).map(f -> name(f.get("pinnedCellId"))).orElse(""));
    }
  }

  private Map<String, CardLayout> layouts(
      Value fromNodes, Collection<Node> nodes, boolean allPresent) {
    List<String> models =
        nodes.stream()
            .flatMap(node -> node.gpus().stream().limit(1))
            .map(card -> card.model())
            .distinct()
            .toList();
    Map<String, CardLayout> layouts = new HashMap<>();
    Optional<Value> matrices = fields(fromNodes, List.of("nvidiaSmi")).map(f -> f.get("nvidiaSmi"));
    if (matrices.isPresent()) {
      forEachEntry(
          matrices.get(),
          (model, matrix) -> {
            if (allPresent && !models.contains(model)) {
              faults.add(Place.of(matrix).unknown("card model", model, models));
            }
            faults
                .or(Optional.<CardLayout>empty(), () -> Optional.of(layout(matrix)))
                .ifPresent(layout -> layouts.put(asInTypes(model), layout));
          });
    }
    return layouts;
  }

  private static CardLayout layout(Value matrix) {
    String text =
        matrix.text().contains("\n") ? matrix.text() : Documents.text(matrix.siblingFile());
    return matrix.checked(() -> CardLayout.fromNvidiaSmi(text));
  }

  /** Returns nothing if the value is not a mapping. */
  private Optional<Fields> fields(Value mapping, List<String> known) {
    if (faults.or(Optional.empty(), () -> Optional.of(mapping.keys())).isEmpty()) {
      return Optional.empty();
    }
    Map<String, Value> meant = new HashMap<>();
    for (String key : mapping.keys()) {
      if (known.contains(key)) {
        continue;
      }
      Value value = mapping.get(key);
      Optional<String> renamed = Optional.ofNullable(RENAMED.get(key)).filter(known::contains);
      Optional<String> likely = renamed.or(() -> Spelling.closest(key, known));
      if (renamed.isPresent()) {
        faults.add(value.error("is no longer read by HiveD; rename it to " + renamed.get()));
      } else if (likely.isPresent() || !value.holdsAnchor()) {
        // HiveD passes over unknown keys, so files keep their anchors under made-up ones.
        faults.add(mapping.unknownKey(key, known));
      }
      likely.filter(to -> !mapping.get(to).present()).ifPresent(to -> meant.put(to, value));
    }
    return Optional.of(new Fields(mapping, meant));
  }

  private void forEachEntry(Value mapping, BiConsumer<String, Value> read) {
    faults.or(Set.<String>of(), mapping::keys).forEach(key -> read.accept(key, mapping.get(key)));
  }

  private List<Value> items(Value list) {
    return faults.or(List.of(), list::items);
  }

  private String name(Value value) {
    return faults.or("", value::name);
  }

  /** HiveD itself writes empty text for what is not set. */
  private Optional<String> optionalName(Value value) {
    boolean unset = !value.present() || (value.isScalar() && value.text().isEmpty());
    return unset ? Optional.empty() : Optional.of(name(value)).filter(name -> !name.isEmpty());
  }

  private int number(Value value) {
    return faults.or(0, () -> value.integer(0, Integer.MAX_VALUE));
  }
}
