package dev.berth.benchmarks;

import com.netflix.fenzo.VirtualMachineLease;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.apache.mesos.Protos;
import org.jspecify.annotations.Nullable;

/** A whole node as Fenzo takes it. */
record FenzoOffer(String hostname, double cpuCores, double memoryMB, int gpus)
    implements VirtualMachineLease {
  static final String GPU = "gpu";

  FenzoOffer(Machine machine) {
    this(machine.name(), machine.cores(), machine.gibibytes() * 1024.0, machine.gpus());
  }

  @Override
  public String getId() {
    return hostname;
  }

  @Override
  public long getOfferedTime() {
    return System.currentTimeMillis();
  }

  @Override
  public String getVMID() {
    return hostname;
  }

  @Override
  public double networkMbps() {
    return 0;
  }

  @Override
  public double diskMB() {
    return 0;
  }

  @Override
  public List<Range> portRanges() {
    return List.of();
  }

  @Override
  public Protos.@Nullable Offer getOffer() {
    return null;
  }

  @Override
  public Map<String, Protos.Attribute> getAttributeMap() {
    // Fenzo looks up a null key, which Map.of() refuses.
    return Collections.emptyMap();
  }

  @Override
  public @Nullable Double getScalarValue(String name) {
    return getScalarValues().get(name);
  }

  @Override
  public Map<String, Double> getScalarValues() {
    return gpus == 0 ? Map.of() : Map.of(GPU, (double) gpus);
  }
}
