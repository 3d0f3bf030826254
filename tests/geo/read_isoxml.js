// Prints, as JSON, what the npm package isoxml reads from zipped TASKDATA folders.
const { readFileSync } = require("fs");
const { ISOXMLManager } = require("isoxml");

async function read(path) {
  const manager = new ISOXMLManager();
  await manager.parseISOXMLFile(new Uint8Array(readFileSync(path)), "application/zip");
  const tasks = manager.rootElement.attributes.Task.map((task) => {
    const [value] = task.getGridValuesDescription();
    return {
      name: task.attributes.TaskDesignator,
      ddi: value.DDINumber,
      unit: value.unit,
      cells: task.getGridAsGeoJSON(["stored"]).features.map((cell) => {
        const [southWest, , northEast] = cell.geometry.coordinates[0];
        const { stored } = cell.properties;
        return [...southWest, ...northEast, (stored + value.offset) * value.scale];
      }),
    };
  });
  return { version: manager.options.version, warnings: manager.getWarnings(), tasks };
}

Promise.all(process.argv.slice(2).map(read)).then((all) => console.log(JSON.stringify(all)));
