<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
    xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <!-- No parent, so that importing this manages Berth's versions and nobody else's. -->
  <groupId>dev.berth</groupId>
  <artifactId>berth-bom</artifactId>
  <version>0.1.0-SNAPSHOT</version>
  <packaging>pom</packaging>

  <name>Berth BOM</name>
  <description>Keeps Berth's modules at one version, which they need.</description>

  <licenses>
    <license>
      <name>Apache-2.0</name>
      <url>https://www.apache.org/licenses/LICENSE-2.0.txt</url>
    </license>
  </licenses>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>dev.berth</groupId>
        <artifactId>berth-core</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.berth</groupId>
        <artifactId>berth-scoring</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.berth</groupId>
        <artifactId>berth-topology</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.berth</groupId>
        <artifactId>berth-gang</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.berth</groupId>
        <artifactId>berth-queue</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.berth</groupId>
        <artifactId>berth-testkit</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.berth</groupId>
        <artifactId>berth-formats</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.berth</groupId>
        <artifactId>berth-simulator</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.berth</groupId>
        <artifactId>berth-kubernetes</artifactId>
        <version>${project.version}</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-clean-plugin</artifactId>
        <version>3.5.0</version>
      </plugin>
      <plugin>
        <artifactId>maven-install-plugin</artifactId>
        <version>3.2.0</version>
      </plugin>
      <plugin>
        <artifactId>maven-deploy-plugin</artifactId>
        <version>3.2.0</version>
      </plugin>
    </plugins>
  </build>
</project>
